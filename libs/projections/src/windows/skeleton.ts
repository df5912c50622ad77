// Stores a session's "skeleton", which is its context windows without the message bodies, as fields of a Redis hash.
//
// A path is cut into blocks of 16 entries. A block's field holds what the domain's `contextChanges` gives
// from the end of the block before it, and a branch's field holds the changes since its last block. So
// this file knows nothing of compactions, rewinds or edits, and a fork or an append writes one small field.

import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  atDepth,
  contextChanges,
  contextFacts,
  currentBody,
  moveAt,
  type BodyRef,
  type Branch,
  type Entry,
  type EntryId,
  type Session,
} from '#domain';

/** The version of the cached contexts' layout, which is part of every Redis key. Raising it rebuilds them under new keys. */
export const WINDOWS_VERSION = 3;

const BLOCK_ENTRIES = 16;

/** The most messages that one Redis hash field may list. A branch that needs more, as after an early edit, is not cached. */
const MAX_MESSAGES_PER_FIELD = 1000;

/** A session with more entries or branches than this is not cached, since each update looks at every branch. */
const MAX_ENTRIES = 20_000;
const MAX_BRANCHES = 1000;

/** The most blocks that a path of a cached session can have, counting the changes after its last one. */
export const MAX_BLOCKS = MAX_ENTRIES / BLOCK_ENTRIES + 1;

/** The size limit of one write to Redis, or one read, of a session's windows without their message bodies. */
export const MAX_SKELETON_BYTES = 4 * 1024 * 1024;

/** The event loop gets a turn after about this many entries, branches and messages have been looked at. */
const STEPS_PER_TURN = 500;
const BYTES_PER_ITEM = 40;

export const isCacheable = ({ entries, branches }: Session): boolean =>
  entries.size <= MAX_ENTRIES && branches.size <= MAX_BRANCHES;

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

/** Encodes the context's changes since `sinceDepth` as "PREVIOUS_FIELD [keep, items]". Undefined for too many items. */
function changesText(session: Session, head: Entry, sinceDepth: number): string | undefined {
  const since = atDepth(head, sinceDepth);
  const changes = contextChanges(since, head);
  if (changes.added > MAX_MESSAGES_PER_FIELD) return undefined;
  const items = changes.messages().map(({ entry, message }): Item => {
    const body = currentBody(session, message.body);
    return [entry.id, message.format, body.revision, body.offset, body.bytes, body.check];
  });
  return `${since && changes.keep > 0 ? `p:${since.id}` : ''} ${JSON.stringify([changes.keep, items])}`;
}

/** Encodes a branch for Redis as three lines: the field that has its state, its `ContextFacts`, and its newest messages. */
function branchText(session: Session, branch: Branch): string | undefined {
  const { head } = branch.move;
  const facts = contextFacts({ ref: branch.name, entry: head, at: { branch, move: branch.move } });
  const changes = changesText(session, head, head.depth - (head.depth % BLOCK_ENTRIES));
  const hasErasures = session.erasedAt === undefined ? undefined : true;
  return (
    changes && [stateField(head), JSON.stringify({ ...facts, hasErasures }), changes].join('\n')
  );
}

/** The fields of one write to Redis. An empty value removes its field. */
class Fields {
  readonly values = new Map<string, string>();
  private bytes = 0;
  private steps = 0;

  get isFull(): boolean {
    return this.bytes > MAX_SKELETON_BYTES;
  }

  set(field: string, value: string): void {
    this.values.set(field, value);
    this.bytes += Buffer.byteLength(value);
    this.steps += value.length / BYTES_PER_ITEM;
  }

  /** Counts a step of work, and returns a promise to wait for if it is time to let other work run. */
  step(): Promise<void> | undefined {
    if (++this.steps < STEPS_PER_TURN) return undefined;
    this.steps = 0;
    return nextTurn();
  }
}

/**
 * Returns the Redis hash fields that bring a session's cached contexts up from revision `from` (-1 if not cached), or
 * undefined if they are too large. An empty value removes its field. `stateOf` returns undefined for too large a state.
 */
export async function skeletonChanges(
  session: Session,
  from: number,
  stateOf: (entry: Entry) => Promise<string | undefined>,
): Promise<Map<string, string> | undefined> {
  if (!isCacheable(session)) return undefined;
  const fields = new Fields();
  const states = new Map<string, Entry>();
  const unused = new Set<string>();
  if (session.details) fields.set('active', session.details.activeBranch);

  for (let at = session.entries.size - 1; at >= 0 && !fields.isFull; at--) {
    const entry = session.entries.get(at);
    if (!entry?.parent || entry.stamp.revision <= from) break;
    const block =
      entry.depth % BLOCK_ENTRIES === 0 && changesText(session, entry, entry.depth - BLOCK_ENTRIES);
    if (block) fields.set(`p:${entry.id}`, block);
    await fields.step();
  }
  for (const branch of session.branches.values()) {
    if (fields.isFull) return undefined;
    await fields.step();
    const { head, stamp } = branch.move;
    if (stamp.revision <= from) continue;
    fields.set(`b:${branch.name}`, branchText(session, branch) ?? '');
    const earlier = moveAt(branch, from)?.head;
    if (earlier && earlier.path.state === head.path.state) continue;
    states.set(stateField(head), head);
    if (earlier) unused.add(stateField(earlier));
  }
  for (const branch of states.size > 0 ? session.branches.values() : []) {
    await fields.step();
    unused.delete(stateField(branch.move.head));
    const earlier = moveAt(branch, from)?.head;
    if (earlier) states.delete(stateField(earlier));
  }
  for (const field of unused) fields.set(field, '');
  for (const [field, entry] of states) {
    if (fields.isFull) return undefined;
    const state = await stateOf(entry);
    if (state !== undefined) fields.set(field, state);
    await fields.step();
  }
  return fields.isFull ? undefined : fields.values;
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
