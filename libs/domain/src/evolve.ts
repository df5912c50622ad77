import { List, OrderedSet } from 'immutable';
import { locateBodies } from './bodies.js';
import { isOnPath, linkTo } from './chain.js';
import { checkpointOf, detailsAfter, stampOf } from './details.js';
import { entryId, newEntry, type Entry, type StateVersion } from './entry.js';
import type { EventOf, SessionEvent, Stamp } from './events.js';
import { evolveJob } from './evolve-job.js';
import { MAIN } from './names.js';
import { required } from './problem.js';
import {
  branchNamed,
  emptySession,
  entryWithId,
  jobWithId,
  type Branch,
  type Move,
  type Session,
} from './session.js';

export function evolve(previous: Session, event: SessionEvent): Session {
  const stamp = stampOf(event);
  const session: Session = { ...previous, last: stamp };

  switch (event.type) {
    case 'SessionCreated': {
      const id = entryId(0);
      const root = newEntry(undefined, { id, kind: 'root', branch: MAIN, stamp, messages: [] });
      const details = detailsAfter(undefined, event);
      return withBranch(
        { ...session, details, entries: List([root]) },
        newBranch(MAIN, root, stamp),
      );
    }
    case 'SessionUpdated':
    case 'BranchSwitched':
      return { ...session, details: detailsAfter(session.details, event) };
    case 'SessionDeleted':
      return {
        ...emptySession(session.key),
        last: stamp,
        deletions: [...event.data.earlier, stamp],
      };
    case 'MessagesAppended':
      return grow(session, event.data.branch, 'append', appendedEntries(session, event, stamp));
    case 'StateChanged': {
      const { entry: id, branch, parent } = event.data;
      const entry = newEntry(
        entryWithId(session, parent),
        { id, kind: 'state', branch, stamp, messages: [] },
        { state: stateAfter(session, event) },
      );
      return grow(session, branch, 'state', [entry]);
    }
    case 'CheckpointSaved':
      return {
        ...session,
        checkpoints: session.checkpoints.set(event.data.name, checkpointOf(event)),
      };
    case 'CheckpointDeleted':
      return { ...session, checkpoints: session.checkpoints.delete(event.data.name) };
    case 'BranchForked': {
      const { branch, from, title } = event.data;
      const head = entryWithId(session, from.entry);
      return withBranch(session, {
        ...newBranch(branch, head, stamp, 'fork'),
        title,
        forkedFrom: from,
      });
    }
    case 'BranchRestored': {
      const branch = branchNamed(session, event.data.branch);
      const head = entryWithId(session, event.data.entry);
      const kind = 'ref' in event.data ? 'restore' : 'replace';
      const leaves = kind === 'restore' && !isOnPath(branch.move.head, head);
      return withBranch(session, {
        ...branch,
        move: newMove(branch.move, kind, head, stamp, stamp.revision),
        leftBehind: leaves ? branch.leftBehind.push(branch.move.head.id) : branch.leftBehind,
      });
    }
    case 'BranchUpdated': {
      const branch = branchNamed(session, event.data.branch);
      const { title = branch.title, archived = branch.archived } = event.data;
      return withBranch(session, { ...branch, title: title ?? undefined, archived });
    }
    case 'BranchMerged': {
      const grown = grow(session, event.data.branch, 'merge', mergedEntries(session, event, stamp));
      return evolveJob(grown, event, stamp);
    }
    default:
      return evolveJob(session, event, stamp);
  }
}

function withBranch(session: Session, branch: Branch): Session {
  return { ...session, branches: session.branches.set(branch.name, branch) };
}

function newMove(
  previous: Move | undefined,
  kind: Move['kind'],
  head: Entry,
  stamp: Stamp,
  epoch: number,
): Move {
  const { parent, jump, depth } = linkTo(previous);
  return { kind, head, stamp, epoch, parent, jump, depth };
}

function newBranch(name: string, head: Entry, stamp: Stamp, kind: Move['kind'] = 'create'): Branch {
  return {
    name,
    title: undefined,
    archived: false,
    forkedFrom: undefined,
    created: stamp,
    move: newMove(undefined, kind, head, stamp, stamp.revision),
    leftBehind: List(),
    unfinishedJobs: OrderedSet(),
  };
}

function grow(
  session: Session,
  name: string,
  kind: Move['kind'],
  added: readonly Entry[],
): Session {
  const head = added.at(-1);
  if (!head) return session;
  let { entries, entriesByMessageId } = session;
  for (const entry of added) {
    entries = entries.push(entry);
    const id = entry.messages[0]?.id;
    if (id === undefined) continue;
    entriesByMessageId = entriesByMessageId.update(id, List(), (same) => same.push(entry));
  }
  const branch = branchNamed(session, name);
  const move = newMove(branch.move, kind, head, head.stamp, branch.move.epoch);
  const branches = session.branches.set(name, { ...branch, move });
  return { ...session, entries, entriesByMessageId, branches };
}

function appendedEntries(
  session: Session,
  event: EventOf<'MessagesAppended'>,
  stamp: Stamp,
): Entry[] {
  const { branch, format, seen, usage } = event.data;
  const body = locateBodies(event);
  let head = entryWithId(session, event.data.parent);

  return event.data.messages.map((recorded) => {
    const { entry, role, tokens, calls, results, id } = recorded;
    const meta = recorded.meta === undefined ? undefined : body(recorded.meta);
    const messages = [
      { format, role, tokens, calls, results, id, meta, body: body(recorded.body) },
    ];
    const counted = usage?.entry === entry ? { ...usage, body: body(usage.body) } : undefined;
    head = newEntry(
      head,
      { id: entry, kind: 'message', branch, stamp, messages, seen, usage: counted },
      { tokens: counted && counted.inputTokens + counted.outputTokens },
    );
    return head;
  });
}

function stateAfter(session: Session, event: EventOf<'StateChanged'>): StateVersion | undefined {
  const { data } = event;
  if (data.mode === 'keep') return entryWithId(session, data.as).path.state;
  const previous = data.mode === 'patch' ? entryWithId(session, data.parent).path.state : undefined;
  return {
    mode: data.mode,
    body: locateBodies(event)(data.body),
    previous,
    systemTokens: data.tokens.system ?? previous?.systemTokens ?? 0,
    toolTokens: data.tokens.tools ?? previous?.toolTokens ?? 0,
    imported: data.imported ?? previous?.imported ?? false,
  };
}

function mergedEntries(session: Session, { data }: EventOf<'BranchMerged'>, stamp: Stamp): Entry[] {
  const { job, branch } = data;
  const covers = data.covers.map((id) => entryWithId(session, id));
  const sources = data.sources.map(({ entry }) => entryWithId(session, entry));
  let head = entryWithId(session, data.before);

  return data.entries.map((id, index) => {
    const merge = { job, sources: index === data.entries.length - 1 ? sources : [] };
    if (data.messages) {
      const written = required(jobWithId(session, job).summary, 'summary').messages;
      const messages = data.messages.map((part) => written[part]);
      head = newEntry(head, { id, kind: 'merge', branch, stamp, messages, merge, covers });
    } else {
      const origin = required(covers[index], 'origin');
      const { kind, messages } = origin;
      head = newEntry(head, { id, kind, branch, stamp, messages, merge, origin });
    }
    return head;
  });
}
