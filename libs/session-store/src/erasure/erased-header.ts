import type { ErasedHeader } from '#domain';
import { withoutTitles } from '../records/envelope.js';
import type { StoredTexts } from '../records/record-reader.js';

/** What is left of a record's header after an erasure. */
export function afterErasure(stored: StoredTexts, erased: ErasedHeader | undefined): StoredTexts {
  if (!erased) return stored;
  const frame = { ...stored.frame, digest: undefined };
  if (erased.rehashed === undefined)
    return { frame, envelope: stored.envelope, annex: erased.annex ? undefined : stored.annex };
  // The changed envelope goes into the header, even if the original was in chunks. Nothing then refers to those.
  const envelope = withoutTitles(stored.envelope);
  return { frame: { ...frame, envelope: undefined }, envelope, annex: undefined };
}
