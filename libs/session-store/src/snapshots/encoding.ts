// Writes the objects of a session as JSON, and reads them back. Arrays are tagged by their first element:
//
//   [12]               a link to the shared object at address 12
//   ["", a, b]         an array
//   ["Vector", {...}]  an instance of one of CLASSES, with its fields
//
// Objects are never tagged, because their keys can be a user's, as in a session's labels.

import { MergedEntries, OpenCalls, SHARED, SortedMap, Vector, type Shared } from '#domain';

const CLASSES = { MergedEntries, OpenCalls, SortedMap, Vector };
const NAMES = new Map<unknown, string>(
  Object.entries(CLASSES).map(([name, { prototype }]) => [prototype, name]),
);

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const isShared = (value: object): value is Shared => (value as Partial<Shared>)[SHARED] === true;

/** Encodes an object's own content. The shared objects in it become links. */
export function encode(object: object, addressOf: (shared: Shared) => number): string {
  function textOf(value: unknown): string {
    if (!isObject(value)) return JSON.stringify(value);
    return isShared(value) ? `[${addressOf(value)}]` : encode(value, addressOf);
  }
  if (Array.isArray(object)) return `[${['""', ...object.map(textOf)].join()}]`;

  let members = '';
  for (const name of Object.keys(object)) {
    const value = (object as Record<string, unknown>)[name];
    if (value !== undefined) members += `${members && ','}${JSON.stringify(name)}:${textOf(value)}`;
  }
  const className = NAMES.get(Object.getPrototypeOf(object));
  if (className !== undefined) return `["${className}",{${members}}]`;
  if (Symbol.iterator in object) throw new Error('A snapshot cannot store a Map or a Set');
  return `{${members}}`;
}

export function decode(text: string, objectAt: (address: number) => Shared): object {
  function revive(value: object): object {
    if (!Array.isArray(value)) return reviveMembers(value);
    const tag = value.shift() as number | '' | keyof typeof CLASSES;
    if (typeof tag === 'number') return objectAt(tag);
    if (tag === '') return value.map((item: unknown) => (isObject(item) ? revive(item) : item));
    const Class: new () => object = CLASSES[tag];
    return Object.assign(new Class(), reviveMembers(value[0] as object));
  }
  function reviveMembers(container: object): object {
    const members = container as Record<string, unknown>;
    for (const name in members) {
      const member = members[name];
      if (isObject(member)) members[name] = revive(member);
    }
    return container;
  }
  return revive(JSON.parse(text) as object);
}
