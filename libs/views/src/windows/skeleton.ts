// A session's windows without their bodies, as fields of a Redis hash. A path is cut into blocks, each
// named after its last entry, and a branch holds only what follows its last block. So branches share
// their past, and a fork or an append writes one small field.

import {
  atDepth,
  entriesBetween,
  isShown,
  listOpenCalls,
  messagesOf,
  moveAt,
  positionOf,
  type BodyRef,
  type Branch,
  type Entry,
  type EntryId,
  type Position,
  type Session,
} from '#domain';

/** The windows are disposable: another number here means new keys. */
export const WINDOWS_VERSION = 1;

const BLOCK_ENTRIES = 16;

type Item = [
  entry: EntryId,
  format: string,
  revision: number,
  offset: number,
  bytes: number,
  check: number,
];

export interface BranchFacts {
  readonly position: Position;
  readonly tokens: number;
  readonly openToolCalls: ReturnType<typeof listOpenCalls>;
}

export interface WindowMessage {
  readonly entry: EntryId;
  readonly format: string;
  readonly body: BodyRef;
}

/** By its digest too, so that a body from a log that was rolled back is never taken for another. */
export const bodyField = ({ revision, offset, check }: BodyRef): string =>
  `m:${revision}.${offset}.${check}`;

const stateField = ({ path }: Entry): string => `s:${path.state?.body.revision ?? ''}`;

/** The field of the block that ends at `base`, a space, and the messages after it. */
function linked(base: Entry | undefined, head: Entry): string {
  const items = messagesOf(entriesBetween(base, head))
    .filter(({ message }) => isShown(message))
    .map(({ entry, message: { format, body } }): Item => {
      return [entry.id, format, body.revision, body.offset, body.bytes, body.check];
    });
  return `${base?.parent ? `p:${base.id}` : ''} ${JSON.stringify(items)}`;
}

/** Three lines: the field of its state, its facts, and its last messages. */
function branchText(branch: Branch): string {
  const { head } = branch.move;
  const { tokens, openCalls } = head.path;
  const facts: BranchFacts = {
    position: positionOf(branch),
    tokens,
    openToolCalls: listOpenCalls(openCalls),
  };
  const base = atDepth(head, head.depth - (head.depth % BLOCK_ENTRIES));
  return [stateField(head), JSON.stringify(facts), linked(base, head)].join('\n');
}

export interface SkeletonChanges {
  readonly set: Map<string, string>;
  /** Fields to set to the state at an entry. */
  readonly states: ReadonlyMap<string, Entry>;
  readonly remove: readonly string[];
}

/** What brings a skeleton from revision `from` up to the session. From -1, all of it. */
export function skeletonChanges(session: Session, from: number): SkeletonChanges {
  const set = new Map<string, string>();
  const states = new Map<string, Entry>();
  const unused = new Set<string>();
  if (session.details) set.set('active', session.details.activeBranch);

  for (const entry of session.entries.toSeq().reverse()) {
    if (entry.stamp.revision <= from || !entry.parent) break;
    if (entry.depth % BLOCK_ENTRIES !== 0) continue;
    set.set(`p:${entry.id}`, linked(atDepth(entry, entry.depth - BLOCK_ENTRIES), entry));
  }
  for (const branch of session.branches.values()) {
    const { head, stamp } = branch.move;
    if (stamp.revision <= from) continue;
    set.set(`b:${branch.name}`, branchText(branch));
    const earlier = moveAt(branch, from)?.head;
    if (earlier && earlier.path.state === head.path.state) continue;
    states.set(stateField(head), head);
    if (earlier) unused.add(stateField(earlier));
  }
  if (states.size > 0) {
    for (const branch of session.branches.values()) {
      unused.delete(stateField(branch.move.head));
      const earlier = moveAt(branch, from)?.head;
      if (earlier) states.delete(stateField(earlier));
    }
  }
  return { set, states, remove: [...unused] };
}

/** From the lists of a path's blocks, newest first. */
export function messagesIn(lists: readonly Buffer[]): WindowMessage[] {
  return lists
    .toReversed()
    .flatMap((list) => JSON.parse(list.toString()) as Item[])
    .map(([entry, format, revision, offset, bytes, check]) => {
      return { entry, format, body: { revision, offset, bytes, check } };
    });
}
