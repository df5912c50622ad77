import { LIMITS, Problem, type Body, type BodyRef } from '#domain';
import { bodyOf } from '../records/envelope.js';

/** Makes a body from JSON text, or throws if the text is over the size limit. `field` names the text in the error. */
export function limitedBody(json: string, field: string): Body {
  checkBodySize(json, field);
  return bodyOf(json);
}

export function checkBodySize(json: string, field: string): void {
  if (Buffer.byteLength(json) <= LIMITS.messageBytes) return;
  throw new Problem(
    'too_large',
    `${field} is over ${LIMITS.messageBytes / 2 ** 20} MiB. Store large files elsewhere, and refer to them.`,
    { field },
  );
}

const BYTES_AT_ONCE = 16 * 2 ** 20;

/** Splits items into groups whose bodies are small enough to be held in memory together. */
export function* batchesOf<Item>(
  items: readonly Item[],
  refsOf: (item: Item) => readonly (BodyRef | undefined)[],
): Generator<Item[]> {
  let [batch, bytes] = [[] as Item[], 0];
  for (const item of items) {
    batch.push(item);
    for (const ref of refsOf(item)) bytes += ref?.bytes ?? 0;
    if (bytes < BYTES_AT_ONCE) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
