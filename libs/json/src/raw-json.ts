import { membersOf } from './spans.js';

/** Marks JSON text that `piecesOf` must write out unchanged instead of serialising it again. */
export class RawJson<Text extends Piece = string> {
  constructor(readonly text: Text) {}
}

/** JSON text, or a function that makes the text in chunks. */
export type Piece = string | Uint8Array | (() => AsyncIterable<string | Uint8Array>);

const isComposite = (value: unknown): value is object =>
  typeof value === 'object' && value !== null;

const serialisesItself = (value: object): boolean =>
  'toJSON' in value && typeof value.toJSON === 'function';

/** Serialises like `JSON.stringify`, but returns a list of chunks with each `RawJson` inserted unchanged. */
export function piecesOf(root: unknown): Piece[] {
  const pieces: Piece[] = [];
  let pending = '';

  function write(value: unknown): void {
    if (value instanceof RawJson) {
      pieces.push(pending, value.text as Piece);
      pending = '';
    } else if (Array.isArray(value) && value.some(isComposite)) {
      pending += '[';
      for (let index = 0; index < value.length; index++) {
        if (index > 0) pending += ',';
        write(value[index]);
      }
      pending += ']';
    } else if (isComposite(value) && !Array.isArray(value) && !serialisesItself(value)) {
      let separator = '';
      pending += '{';
      for (const [name, member] of Object.entries(value)) {
        if (member === undefined) continue;
        pending += `${separator}${JSON.stringify(name)}:`;
        separator = ',';
        write(member);
      }
      pending += '}';
    } else {
      pending += JSON.stringify(value ?? null);
    }
  }

  write(root);
  pieces.push(pending);
  return pieces;
}

/** Builds a JSON object from members whose values are already JSON text. */
export function objectOf(members: Iterable<readonly [string, string]>): string {
  return `{${Array.from(members, ([name, text]) => `${JSON.stringify(name)}:${text}`).join(',')}}`;
}

export const arrayOf = (elements: readonly string[]): string => `[${elements.join(',')}]`;

/** Sets members of a JSON object, or removes those set to undefined. Returns the same text if none changes. */
export function withMembers(
  object: string,
  changes: Readonly<Record<string, string | undefined>>,
): string {
  const members = membersOf(object);
  const needed = Object.entries(changes).filter(([name, text]) => members.get(name) !== text);
  for (const [name, text] of needed) {
    if (text === undefined) members.delete(name);
    else members.set(name, text);
  }
  return needed.length > 0 ? objectOf(members) : object;
}
