import type { Checkpoint } from '../aggregate/branch.js';
import type { Evolvers } from '../aggregate/evolvers.js';
import type { Session } from '../aggregate/session.js';
import { optionalBody } from '../common/bodies.js';
import type { CheckpointEvents } from '../events/branches.js';
import { stampOf, type EventOf } from '../events/session-event.js';
import { evolveJob } from '../jobs/evolve.js';

export function checkpointOf(
  event: EventOf<'CheckpointSaved'> | EventOf<'CheckpointDescribed'>,
): Checkpoint {
  const { name, entry, branch, notes } = event.data;
  const body = optionalBody(event, notes);
  const stamp = event.type === 'CheckpointSaved' ? stampOf(event) : event.data.saved;
  return { name, entry, branch, notes: body, stamp };
}

function withCheckpoint(session: Session, checkpoint: Checkpoint): Session {
  return { ...session, checkpoints: session.checkpoints.set(checkpoint.name, checkpoint) };
}

export const checkpointEvolvers: Evolvers<keyof CheckpointEvents> = {
  CheckpointSaved: (session, event) => withCheckpoint(session, checkpointOf(event)),
  CheckpointDescribed: (session, event, stamp) =>
    evolveJob(withCheckpoint(session, checkpointOf(event)), event, stamp),
  CheckpointDeleted: (session, { data }) => ({
    ...session,
    checkpoints: session.checkpoints.delete(data.name),
  }),
};
