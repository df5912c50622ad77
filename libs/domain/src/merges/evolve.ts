import { withEntries, type Evolvers } from '../aggregate/evolvers.js';
import { entryWithId, jobWithId, type Session } from '../aggregate/session.js';
import { required } from '../common/problem.js';
import type { Stamp } from '../events/common.js';
import type { EventOf } from '../events/session-event.js';
import type { Entry } from '../history/entry.js';
import { newEntry } from '../history/new-entry.js';
import { evolveJob } from '../jobs/evolve.js';
import { messagesAsMerged } from './coverage.js';

function mergedEntries(session: Session, { data }: EventOf<'BranchMerged'>, stamp: Stamp): Entry[] {
  const { job, branch } = data;
  const covers = data.covers.map((id) => entryWithId(session, id));
  const sources = data.sources.map(({ entry }) => entryWithId(session, entry));
  let head = entryWithId(session, data.before);

  return data.entries.map((id, index) => {
    const merge = { job, sources: index === data.entries.length - 1 ? sources : [] };
    if (data.messages) {
      const written = required(jobWithId(session, job).summary?.messages, 'summary');
      const messages = data.messages.map((part) => written[part]);
      head = newEntry(head, { id, kind: 'merge', branch, stamp, messages, merge, covers });
    } else {
      const origin = required(covers[index], 'origin');
      const messages = messagesAsMerged(origin, sources);
      head = newEntry(head, { id, kind: origin.kind, branch, stamp, messages, merge, origin });
    }
    return head;
  });
}

export const mergeEvolvers: Evolvers<'BranchMerged'> = {
  BranchMerged(session, event, stamp) {
    const entries = mergedEntries(session, event, stamp);
    return evolveJob(withEntries(session, event.data.branch, 'merge', entries), event, stamp);
  },
};
