import { LIMITS, Problem, type Body } from '#domain';
import { bodyOf } from '../records/salts.js';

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
