import { withEntries, type Evolvers } from '../aggregate/evolvers.js';
import { entryWithId, type Session } from '../aggregate/session.js';
import { locateBodies } from '../common/bodies.js';
import type { EventOf } from '../events/session-event.js';
import type { StateVersion } from '../history/entry.js';
import { newEntry } from '../history/new-entry.js';
import { newStateVersion } from '../history/state-version.js';

function stateAfter(session: Session, event: EventOf<'StateChanged'>): StateVersion | undefined {
  const { data } = event;
  if (data.mode === 'keep') return entryWithId(session, data.as).path.state;
  const previous = entryWithId(session, data.parent).path.state;
  return newStateVersion(previous, { ...data, body: locateBodies(event)(data.body) });
}

export const stateEvolvers: Evolvers<'StateChanged'> = {
  StateChanged(session, event, stamp) {
    const { entry: id, branch, parent } = event.data;
    const content = { id, kind: 'state', branch, stamp, messages: [] } as const;
    const entry = newEntry(entryWithId(session, parent), content, {
      state: stateAfter(session, event),
    });
    return withEntries(session, branch, 'state', [entry]);
  },
};
