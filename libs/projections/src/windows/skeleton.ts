// Stores a session's "skeleton", which is its context windows without the message bodies, as fields of a Redis hash.
//
// A path is cut into blocks of 16 entries. A block's field holds what the domain's `contextChanges` gives
// from the end of the block before it, and a branch's field holds the changes since its last block. So
// this file knows nothing of compactions, rewinds or edits, and a fork or an append writes one small field.

import {
  atDepth,
  contextChanges,
  contextFacts,
  moveAt,
  type BodyRef,
  type Branch,
  type Entry,
  type EntryId,
  type PlacedMessage,
  type Session,
} from '#domain';

/** Part of every Redis key. Raise it when the layout changes, and windows are rebuilt under new keys. */
export const WINDOWS_VERSION = 2;

const BLOCK_ENTRIES = 16;

/** A compaction, rewind or edit makes a field list all messages after it. With more than this, the branch gets no window. */
const MAX_MESSAGES_PER_FIELD = 1000;

type Item = [
  entry: EntryId,
  format: string,
  revision: number,
  offset: number,
  bytes: number,
  check: number,
];

export interface WindowMessage {
  readonly entry: EntryId;
  readonly format: string;
  readonly body: BodyRef;
}

/** The name includes part of the body's digest, so that a body from before a rollback of the log is never reused. */
export const bodyField = ({ revision, offset, check }: BodyRef): string =>
  `m:${revision}.${offset}.${check}`;

const stateField = ({ path: { state } }: Entry): string =>
  `s:${state ? `${state.body.revision}.${state.body.offset}` : ''}`;

export const windowMessageOf = ({
  entry,
  message: { format, body },
}: PlacedMessage): WindowMessage => ({ entry: entry.id, format, body });

/** Encodes a field as the previous block's name, a space, and `[keep, items]`. Returns undefined for too many items. */
function changesText(head: Entry, sinceDepth: number): string | undefined {
  const since = atDepth(head, sinceDepth);
  const changes = contextChanges(since, head);
  if (changes.added > MAX_MESSAGES_PER_FIELD) return undefined;
  const items = changes.messages().map(({ entry, message: { format, body } }): Item => {
    return [entry.id, format, body.revision, body.offset, body.bytes, body.check];
  });
  return `${since && changes.keep > 0 ? `p:${since.id}` : ''} ${JSON.stringify([changes.keep, items])}`;
}

/** Encodes a branch as three lines: the name of its state's field, its `ContextFacts`, and its latest changes. */
function branchText(branch: Branch): string | undefined {
  const { head } = branch.move;
  const facts = contextFacts({ ref: branch.name, entry: head, at: { branch, move: branch.move } });
  const changes = changesText(head, head.depth - (head.depth % BLOCK_ENTRIES));
  return changes && [stateField(head), JSON.stringify(facts), changes].join('\n');
}

export interface SkeletonChanges {
  readonly set: Map<string, string>;
  /** Maps the names of state fields to the entries whose states they must be set to. */
  readonly states: ReadonlyMap<string, Entry>;
  readonly remove: readonly string[];
}

/** Returns the changes that update a skeleton from revision `from` to the session. From -1, they build all of it. */
export function skeletonChanges(session: Session, from: number): SkeletonChanges {
  const set = new Map<string, string>();
  const states = new Map<string, Entry>();
  const unused = new Set<string>();
  const tooLong: string[] = [];
  if (session.details) set.set('active', session.details.activeBranch);

  for (const entry of session.entries.toSeq().reverse()) {
    if (entry.stamp.revision <= from || !entry.parent) break;
    const block =
      entry.depth % BLOCK_ENTRIES === 0 && changesText(entry, entry.depth - BLOCK_ENTRIES);
    if (block) set.set(`p:${entry.id}`, block);
  }
  for (const branch of session.branches.values()) {
    const { head, stamp } = branch.move;
    if (stamp.revision <= from) continue;
    const text = branchText(branch);
    if (text === undefined) tooLong.push(`b:${branch.name}`);
    else set.set(`b:${branch.name}`, text);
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
  return { set, states, remove: [...unused, ...tooLong] };
}

/** Applies the changes that were read from a branch's field and its blocks, which come newest first. */
export function messagesIn(changes: readonly Buffer[]): WindowMessage[] {
  const messages: WindowMessage[] = [];
  for (const text of changes.toReversed()) {
    const [keep, items] = JSON.parse(text.toString()) as [number, Item[]];
    messages.length = keep;
    for (const [entry, format, revision, offset, bytes, check] of items)
      messages.push({ entry, format, body: { revision, offset, bytes, check } });
  }
  return messages;
}
