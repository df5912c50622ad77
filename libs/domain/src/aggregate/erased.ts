// What a session knows of its erasures. Entries keep their references to the original bodies, and readers look up the
// replacements here.

import type { SortedMap } from '../collections/sorted-map.js';
import { locationKey, type BodyRef } from '../common/bodies.js';
import type { ErasedHeader } from '../events/erasures.js';

export const ERASED = '[erased]';

/** Takes the place of an erased checksum of a transcript line's content. */
export const ERASED_CHECKSUM = 0;

export interface Erased {
  /** Maps the location of each erased body to its current replacement. */
  readonly replacements: SortedMap<string, BodyRef>;
  /** Maps the location of each replacement that a later erasure has erased in turn to that of its original. */
  readonly superseded: SortedMap<string, string>;
  readonly headers: SortedMap<number, ErasedHeader>;
  /** The revision of the last event that removed old bytes from the log, and of the last erasure that it covered. */
  readonly applied?: { readonly revision: number; readonly through: number };
}

export interface WithErasures {
  /** The revision of the last erasure. */
  readonly erasedAt?: number;
  readonly erased?: Erased;
}

function replacementOf({ erased }: WithErasures, ref: BodyRef): BodyRef | undefined {
  if (!erased) return undefined;
  const location = locationKey(ref);
  return erased.replacements.get(erased.superseded.get(location) ?? location);
}

/** The body that readers get for a reference: its replacement if it has been erased, and otherwise itself. */
export const currentBody = (session: WithErasures, ref: BodyRef): BodyRef =>
  replacementOf(session, ref) ?? ref;

/** The revision at which a body was last replaced, or undefined if it has not been erased. */
export const replacedAt = (session: WithErasures, ref: BodyRef): number | undefined =>
  replacementOf(session, ref)?.revision;

/** Whether the bytes that are stored at this location must no longer be read. */
export const isErased = (session: WithErasures, ref: BodyRef): boolean =>
  replacementOf(session, ref) !== undefined;
