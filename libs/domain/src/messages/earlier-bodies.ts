// A decision reads no storage. One that needs the text of stored bodies refuses with a list of them,
// and its caller loads them and decides again.

import type { BodyRef } from '../common/bodies.js';
import type { Decision } from '../aggregate/change.js';
import { Problem } from '../common/problem.js';
import type { Session } from '../aggregate/session.js';

export class BodiesNeeded extends Problem {
  constructor(
    readonly session: Session,
    readonly refs: readonly BodyRef[],
  ) {
    super('unavailable', 'The branch kept moving while its earlier lines were read. Try again.');
  }
}

/** With the digest, because a session may be deleted and written again between two tries. */
export const bodyKey = ({ revision, offset, check }: BodyRef): string =>
  `${revision}.${offset}.${check}`;

/** `texts` are by `bodyKey`. */
export const withTexts =
  (texts: ReadonlyMap<string, string>, decision: Decision): Decision =>
  (change) =>
    decision({ ...change, texts });
