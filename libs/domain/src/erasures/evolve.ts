import type { Erased } from '../aggregate/erased.js';
import { withBranch, type Evolvers } from '../aggregate/evolvers.js';
import { branchNamed, type Session } from '../aggregate/session.js';
import { SortedMap } from '../collections/sorted-map.js';
import { locateBodies, locationKey } from '../common/bodies.js';
import { linkTo } from '../common/chain.js';
import { required } from '../common/problem.js';
import type { Stamp } from '../events/common.js';
import type { ErasureEvents } from '../events/erasures.js';
import type { EventOf } from '../events/session-event.js';
import { evolveJob } from '../jobs/evolve.js';
import { detailsAfter } from '../sessions/evolve.js';

const NOTHING_ERASED: Erased = {
  replacements: new SortedMap(),
  superseded: new SortedMap(),
  headers: new SortedMap(),
};

function erasedAfter(before: Erased, event: EventOf<'BodiesErased'>): Erased {
  let { replacements, superseded, headers } = before;
  const locate = locateBodies(event);
  for (const replacement of event.data.replaced) {
    replacements = replacements.set(locationKey(replacement), locate(replacement.body));
    if (replacement.supersedes)
      superseded = superseded.set(locationKey(replacement.supersedes), locationKey(replacement));
  }
  for (const header of event.data.headers)
    headers = headers.set(header.revision, { ...headers.get(header.revision), ...header });
  return { ...before, replacements, superseded, headers };
}

/** A new epoch tells every client that has cached the branch's messages to read them again. */
function withNewEpoch(session: Session, name: string, stamp: Stamp): Session {
  const branch = branchNamed(session, name);
  const { head } = branch.move;
  return withBranch(session, {
    ...branch,
    move: { kind: 'erasure', head, stamp, epoch: stamp.revision, ...linkTo(branch.move) },
  });
}

export const erasureEvolvers: Evolvers<keyof ErasureEvents> = {
  BodiesErased(before, event, stamp) {
    let session: Session = {
      ...before,
      details: detailsAfter(before.details, event),
      erasedAt: stamp.revision,
      erased: erasedAfter(before.erased ?? NOTHING_ERASED, event),
    };
    for (const name of event.data.branches) session = withNewEpoch(session, name, stamp);
    return evolveJob(session, event, stamp);
  },
  ErasureApplied(session, event, stamp) {
    const erased = required(session.erased, 'erasure');
    const through = Math.max(event.data.through, erased.applied?.through ?? 0);
    const applied = { revision: stamp.revision, through };
    return evolveJob({ ...session, erased: { ...erased, applied } }, event, stamp);
  },
};
