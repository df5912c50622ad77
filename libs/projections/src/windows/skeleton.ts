// A session's windows without their bodies, as fields of a Redis hash. A path is cut into blocks, each
// named after its last entry, and a branch holds only what follows its last block. So branches share
// their past, and a fork or an append writes one small field.

import {
  atDepth,
  compactedMessages,
  compactedThrough,
  listOpenCalls,
  moveAt,
  positionOf,
  shownBetween,
  type BodyRef,
  type Branch,
  type Entry,
  type EntryId,
  type PlacedMessage,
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
  /** A window that an older instance wrote has none. */
  readonly versionTime?: string;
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

const stateField = ({ path: { state } }: Entry): string =>
  `s:${state ? `${state.body.revision}.${state.body.offset}` : ''}`;

function listOf(messages: readonly PlacedMessage[]): string {
  return JSON.stringify(
    messages.map(({ entry, message: { format, body } }): Item => {
      return [entry.id, format, body.revision, body.offset, body.bytes, body.check];
    }),
  );
}

/** The field of the block that ends at `base`, a space, and the messages after it. */
function linked(base: Entry | undefined, head: Entry): string {
  return `${base?.parent ? `p:${base.id}` : ''} ${listOf(shownBetween(base, head))}`;
}

/** What a compaction puts first, and how many messages at the start of its block it has taken out. */
type Start = [items: Item[], skipped: number];

/** A block also ends where a tool's log goes back to. */
function blockStart(entry: Entry): Entry | undefined {
  const depth = entry.depth - (entry.depth % BLOCK_ENTRIES);
  const { resumption } = entry.path;
  return resumption && resumption.at > depth ? resumption.to : atDepth(entry, depth);
}

function blockEndingAt(end: Entry): [field: string, text: string] {
  return [`p:${end.id}`, linked(end.resumes ?? (end.parent && blockStart(end.parent)), end)];
}

function startText(compacted: Entry, through: Entry): string {
  const skipped = through.path.shownMessages - (blockStart(through)?.path.shownMessages ?? 0);
  return `[${listOf(compactedMessages(compacted))},${skipped}]`;
}

/** Five lines: the fields of its state, its compaction and the block to stop at, its facts, and its last messages. */
function branchText(branch: Branch): string {
  const { head, stamp } = branch.move;
  const { tokens, openCalls } = head.path;
  const facts: BranchFacts = {
    position: positionOf(branch),
    versionTime: stamp.time,
    tokens,
    openToolCalls: listOpenCalls(openCalls),
  };
  const through = compactedThrough(head);
  const stop = through && blockStart(through);
  return [
    stateField(head),
    head.path.compacted ? `c:${head.path.compacted.id}` : '',
    stop?.parent ? `p:${stop.id}` : '',
    JSON.stringify(facts),
    linked(blockStart(head), head),
  ].join('\n');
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
  const edited: string[] = [];
  if (session.details) set.set('active', session.details.activeBranch);

  for (const entry of session.entries.toSeq().reverse()) {
    if (entry.stamp.revision <= from || !entry.parent) break;
    if (entry.compaction) set.set(`c:${entry.id}`, startText(entry, entry.compaction.through));
    if (entry.resumes?.parent) set.set(...blockEndingAt(entry.resumes));
    if (entry.depth % BLOCK_ENTRIES === 0) set.set(...blockEndingAt(entry));
  }
  for (const branch of session.branches.values()) {
    const { head, stamp } = branch.move;
    if (stamp.revision <= from) continue;
    // Blocks hold messages as they were written. A branch with edits is served from its loaded session.
    if (head.path.edits) edited.push(`b:${branch.name}`);
    else set.set(`b:${branch.name}`, branchText(branch));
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
  return { set, states, remove: [...unused, ...edited] };
}

/** From a compaction's field, and the lists of the blocks since, newest first. */
export function messagesIn(start: Buffer, lists: readonly Buffer[]): WindowMessage[] {
  const [first, skipped] = JSON.parse(start.toString()) as Start;
  const rest = lists.toReversed().flatMap((list) => JSON.parse(list.toString()) as Item[]);
  return first
    .concat(rest.slice(skipped))
    .map(([entry, format, revision, offset, bytes, check]) => {
      return { entry, format, body: { revision, offset, bytes, check } };
    });
}
