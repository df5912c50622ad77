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

/** Replaces each member of an object that is an object itself. */
function replaceMembers(object: object, replace: (member: object) => object): object {
  const members = object as Record<string, unknown>;
  for (const name in members) {
    const member = members[name];
    if (isObject(member)) members[name] = replace(member);
  }
  return object;
}

/** Encodes an object's own content. The shared objects in it become links. */
export function encode(object: object, addressOf: (shared: Shared) => number): string {
  const linkOrCopy = (value: object): object =>
    isShared(value) ? [addressOf(value)] : copy(value);
  function copy(value: object): object {
    if (Array.isArray(value))
      return ['' as unknown].concat(
        value.map((item: unknown) => (isObject(item) ? linkOrCopy(item) : item)),
      );
    const members = replaceMembers({ ...value }, linkOrCopy);
    const prototype: unknown = Object.getPrototypeOf(value);
    const className = NAMES.get(prototype);
    if (className !== undefined) return [className, members];
    if (Symbol.iterator in value) throw new Error('A snapshot cannot store a Map or a Set');
    return members;
  }
  return JSON.stringify(copy(object));
}

export function decode(text: string, objectAt: (address: number) => Shared): object {
  function revive(value: object): object {
    if (!Array.isArray(value)) return replaceMembers(value, revive);
    const tag = value.shift() as number | '' | keyof typeof CLASSES;
    if (typeof tag === 'number') return objectAt(tag);
    if (tag === '') return value.map((item: unknown) => (isObject(item) ? revive(item) : item));
    const Class: new () => object = CLASSES[tag];
    return Object.assign(new Class(), replaceMembers(value[0] as object, revive));
  }
  return revive(JSON.parse(text) as object);
}
