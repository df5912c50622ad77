// Parts of a JSON value that are too large to hold in memory, and are made only while the value is being written.

import { piecesOf, RawJson, type Piece } from './raw-json.js';

/** A JSON value whose text is made on demand: once, after everything before the value has been written. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- `Value` lets an answer be checked against its schema.
export class LazyJson<Value> extends RawJson<() => AsyncIterable<Uint8Array | string>> {
  /** Exists only for the type checker: the value that the text stands for. */
  declare readonly value?: Value;
}

/** A value in which any list, at any depth, may be lazy. */
export type Streamed<Value> = Value extends readonly (infer Item)[]
  ? readonly Streamed<Item>[] | LazyJson<readonly Streamed<Item>[]>
  : Value extends object
    ? { [Name in keyof Value]: Streamed<Value[Name]> }
    : Value;

export type List<Item> = readonly Item[] | LazyJson<readonly Item[]>;

/** Allocated once, because a comma separates every two messages of a context. */
let comma: Buffer | undefined;

/** Joins pieces into one text, which is a string if all of them are. */
export function concatenated(pieces: readonly (Uint8Array | string)[]): Buffer | string {
  if (pieces.every((piece) => typeof piece === 'string')) return pieces.join('');
  const bytesOf = (text: string): Buffer =>
    text === ',' ? (comma ??= Buffer.from(',')) : Buffer.from(text);
  return Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? bytesOf(piece) : piece)));
}

export const isReady = (piece: Piece): piece is Uint8Array | string => typeof piece !== 'function';

/** Yields the text of the pieces in chunks, making each lazy piece when its turn comes. */
export async function* chunksOf(pieces: readonly Piece[]): AsyncGenerator<Uint8Array | string> {
  let ready: (Uint8Array | string)[] = [];
  for (const piece of pieces) {
    if (isReady(piece)) {
      ready.push(piece);
      continue;
    }
    yield concatenated(ready);
    ready = [];
    yield* piece();
  }
  yield concatenated(ready);
}

/** A JSON array that is written a page of items at a time. */
export function lazyList<Item>(pages: AsyncIterable<readonly Item[]>): LazyJson<readonly Item[]> {
  return new LazyJson(async function* () {
    let separator = '[';
    for await (const page of pages) {
      if (page.length === 0) continue;
      // The page's own brackets are in its first and last pieces, which are always strings.
      const pieces = piecesOf(page);
      pieces[0] = separator + (pieces[0] as string).slice(1);
      pieces.push((pieces.pop() as string).slice(0, -1));
      separator = ',';
      yield* chunksOf(pieces);
    }
    yield separator === '[' ? '[]' : ']';
  });
}

/** A value that is known only after the lazy lists before it have been written, such as the cursor of the next page. */
export const later = <Value>(value: () => Value): LazyJson<Value> =>
  new LazyJson(() => chunksOf(piecesOf(value())));
