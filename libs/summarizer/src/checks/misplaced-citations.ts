// Repairs citations. Small models often cite an entry that exists but has nothing to do with the claim.

import { countEach } from '../collections.js';
import { citedIn, citingOnly } from './text/citations.js';
import type { Claim } from './text/claims.js';
import type { Evidence } from './evidence.js';
import { isTopic, lowerWordsOf } from './text/words.js';

/** A citation may be off by this many messages, since a call, its result and the reply about it are all fair to cite. */
const NEAR = 3;
/** A word found in more messages than this is too common to identify a claim's source. */
const MAX_PLACES = 4;
const MIN_WORDS = 2;

/** Returns a sentence with its citation moved to the message with most of its rare words, if it cited none near there. */
export function withCorrectCitation(claim: Claim, evidence: Evidence): string {
  const cited = citedIn(claim.written).flatMap((entry) => evidence.indexOfEntry.get(entry) ?? []);
  if (cited.length === 0) return claim.written;
  const sources = [...new Set(lowerWordsOf(claim.text).filter(isTopic))]
    .map((word) => evidence.messagesWith(word))
    .flatMap((places) => (places.size > MAX_PLACES ? [] : [...places]));
  const hits = countEach(sources.filter((place) => evidence.entries[place] !== undefined));
  const isNear = (place: number): boolean => cited.some((one) => Math.abs(one - place) <= NEAR);
  const [best] = [...hits].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a);
  if (!best || best[1] < MIN_WORDS) return claim.written;
  if ([...hits].some(([place, count]) => isNear(place) && count >= best[1] / 2))
    return claim.written;
  return citingOnly(claim.written, evidence.entries[best[0]] as string);
}
