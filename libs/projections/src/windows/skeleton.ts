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

/** The version of the cached contexts' layout, which is part of every Redis key. Raising it rebuilds them under new keys. */
export const WINDOWS_VERSION = 2;

const BLOCK_ENTRIES = 16;

/** The most messages that one Redis hash field may list. A branch that needs more, as after an early edit, is not cached. */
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

/** The Redis hash field for a message body. It includes a checksum, so a body from before a restored backup is never reused. */
export const bodyField = ({ revision, offset, check }: BodyRef): string =>
  `m:${revision}.${offset}.${check}`;

const stateField = ({ path: { state } }: Entry): string =>
  `s:${state ? `${state.body.revision}.${state.body.offset}` : ''}`;

export const windowMessageOf = ({
  entry,
  message: { format, body },
}: PlacedMessage): WindowMessage => ({ entry: entry.id, format, body });

/** Encodes the context's changes since `sinceDepth` as "PREVIOUS_FIELD [keep, items]". Undefined for too many items. */
function changesText(head: Entry, sinceDepth: number): string | undefined {
  const since = atDepth(head, sinceDepth);
  const changes = contextChanges(since, head);
  if (changes.added > MAX_MESSAGES_PER_FIELD) return undefined;
  const items = changes.messages().map(({ entry, message: { format, body } }): Item => {
    return [entry.id, format, body.revision, body.offset, body.bytes, body.check];
  });
  return `${since && changes.keep > 0 ? `p:${since.id}` : ''} ${JSON.stringify([changes.keep, items])}`;
}

/** Encodes a branch for Redis as three lines: the field that has its state, its `ContextFacts`, and its newest messages. */
function branchText(branch: Branch): string | undefined {
  const { head } = branch.move;
  const facts = contextFacts({ ref: branch.name, entry: head, at: { branch, move: branch.move } });
  const changes = changesText(head, head.depth - (head.depth % BLOCK_ENTRIES));
  return changes && [stateField(head), JSON.stringify(facts), changes].join('\n');
}

export interface SkeletonChanges {
  readonly set: Map<string, string>;
  /** The Redis hash fields that must be set to an agent's state, each with the entry to read that state from. */
  readonly states: ReadonlyMap<string, Entry>;
  readonly remove: readonly string[];
}

/** The Redis hash fields to set and remove to bring a session's cached contexts up from revision `from` (-1 if not cached). */
export function skeletonChanges(session: Session, from: number): SkeletonChanges {
  const set = new Map<string, string>();
  const states = new Map<string, Entry>();
  const unused = new Set<string>();
  const tooLong: string[] = [];
  if (session.details) set.set('active', session.details.activeBranch);

  for (let at = session.entries.size - 1; at >= 0; at--) {
    const entry = session.entries.get(at);
    if (!entry?.parent || entry.stamp.revision <= from) break;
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

/** Rebuilds a context's list of messages from its `[keep, items]` changes, which are read from Redis newest first. */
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
