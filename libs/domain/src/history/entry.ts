import { Set } from 'immutable';
import type { BodyRef } from '../common/bodies.js';
import { isOnPath, linkTo, newestWhere, walkBack, type Link } from '../common/chain.js';
import { estimateThrough, type Edits } from './edits.js';
import type {
  EntryId,
  JobId,
  MessageFacts,
  Role,
  Stamp,
  Told,
  Usage,
} from '../events/session-event.js';
import { required } from '../common/problem.js';
import { NO_OPEN_CALLS, openCallsAfter, type OpenCalls } from './tool-calls.js';

export interface Message extends MessageFacts {
  readonly format: string;
  readonly body: BodyRef;
  /** The caller's own id for it. */
  readonly id?: string;
  readonly meta?: BodyRef;
  /** When its imported file says that it was written, in milliseconds since 1970. */
  readonly writtenAt?: number;
  /** On a line of a file: the bytes around it, where they are not the usual. */
  readonly layout?: { readonly before?: BodyRef; readonly after?: BodyRef };
}

/** The patches with which lines of a log last set the state's `system` and `tools`. */
export interface LoggedPrompt {
  readonly system: BodyRef | undefined;
  readonly tools: BodyRef | undefined;
}

/** A state is a whole one, or a merge patch on the `previous` one. */
export interface StateVersion {
  readonly mode: 'patch' | 'replace';
  readonly body: BodyRef;
  readonly previous: StateVersion | undefined;
  readonly systemTokens: number;
  readonly toolTokens: number;
  /** Its `contextWindow`, or 0. */
  readonly window: number;
  /** It began as the fields of an imported request body. */
  readonly imported: boolean;
  /** The revision that last named `system` or `tools`. */
  readonly prompted: number | undefined;
  /** What a log's next change of its prompt builds on, whatever a caller has set since. */
  readonly logged: LoggedPrompt | undefined;
  /** Set when lines of a log made it, out of the `base` that a caller had set. */
  readonly lines?: { readonly told: Told; readonly base: StateVersion | undefined };
}

/** A line that takes the conversation back `to` an earlier entry. Its `parent` is the one before that. */
export interface Resumption extends Link<Resumption> {
  /** The depth of the line. */
  readonly at: number;
  readonly to: Entry;
}

/**
 * What holds for the whole path up to an entry, kept so that no command has to walk a path.
 * All but `storedMessages` leave out what a tool has rewound.
 */
export interface PathFacts {
  readonly storedMessages: number;
  /** `shownMessages` and `estimate` count messages as they were written, even if compacted or edited since. */
  readonly shownMessages: number;
  readonly estimate: number;
  /** All entries but the root, and those that hold only what no model is shown. */
  readonly readable: number;
  /** The size of the context: the provider's last count, and estimates of what has changed since. */
  readonly tokens: number;
  /** The entry of the latest compaction. */
  readonly compacted: Entry | undefined;
  readonly openCalls: OpenCalls;
  readonly lastSpeaker: Role | undefined;
  readonly lastFormat: string | undefined;
  readonly state: StateVersion | undefined;
  /** The original entries that merges have brought to this path, at any remove. */
  readonly covered: Set<EntryId>;
  readonly resumption: Resumption | undefined;
  readonly edits: Edits | undefined;
  /** The prompt, or the start of the reply, that came last. */
  readonly turn: Entry | undefined;
  /** The last entry with a reply or a result. */
  readonly lastReply: Entry | undefined;
  /** The last line that its tool can go back from. */
  readonly lastLinked: Entry | undefined;
  /** The depth of the last compaction that its tool never undoes, or 0. */
  readonly finalCut: number;
  /** A log has had a message that is not a sub-agent's. */
  readonly hasMainLine: boolean;
}

/** What stands in a context in place of the path up to `through`. */
export interface Compaction {
  /** Absent when a tool did it, and a line of its log says so. */
  readonly job: JobId | undefined;
  readonly through: Entry;
  /** Those whose system messages come first. */
  readonly kept: readonly Entry[];
  readonly messages: readonly Message[];
  /** Which of them holds the summary, unless they are a caller's own. */
  readonly summary: Message | undefined;
}

export interface EntryContent {
  readonly id: EntryId;
  readonly kind: 'root' | 'message' | 'state' | 'merge' | 'compaction';
  readonly branch: string;
  readonly stamp: Stamp;
  readonly messages: readonly Message[];
  /** On what a merge wrote. Only its last entry has the `sources`. */
  readonly merge?: { readonly job: JobId; readonly sources: readonly Entry[] };
  /** On a summary: the original entries that it stands for. */
  readonly covers?: readonly Entry[];
  /** On a verbatim copy: the entry where the messages were first written. */
  readonly origin?: Entry;
  readonly usage?: Usage & { readonly body: BodyRef };
  readonly seen?: number;
  /** Its writer had read a trimmed context. */
  readonly trimmed?: true;
  readonly compaction?: Compaction;
  readonly resumes?: Entry;
  readonly replaces?: true;
  readonly anchor?: Entry;
}

export interface Entry extends EntryContent, Link<Entry> {
  readonly path: PathFacts;
}

const EMPTY_PATH: PathFacts = {
  storedMessages: 0,
  shownMessages: 0,
  estimate: 0,
  readable: 0,
  tokens: 0,
  compacted: undefined,
  openCalls: NO_OPEN_CALLS,
  lastSpeaker: undefined,
  lastFormat: undefined,
  state: undefined,
  covered: Set(),
  resumption: undefined,
  edits: undefined,
  turn: undefined,
  lastReply: undefined,
  lastLinked: undefined,
  finalCut: 0,
  hasMainLine: false,
};

export const entryId = (index: number): EntryId => `e${index}`;

export const originalOf = (entry: Entry): Entry => entry.origin ?? entry;

export const isShown = (message: MessageFacts): boolean => message.role !== undefined;

const isReadable = ({ kind, compaction, messages }: EntryContent): boolean =>
  kind === 'state' || compaction !== undefined || messages.some(isShown);

/** A line of a tool's log, in the place where that tool wrote it. */
export const isOwnLine = ({ messages, merge }: EntryContent): boolean =>
  messages[0]?.line !== undefined && merge === undefined;

/** A line that hangs beside the conversation, or is a sub-agent's, is not one to go back from. */
function isLinked(content: EntryContent): boolean {
  const [first] = content.messages;
  if (!isOwnLine(content) || first?.line?.id === undefined) return false;
  return isShown(first) || (!content.anchor && !first.line.sidechain);
}

const beginsTurn = ({ role, within, line }: MessageFacts): boolean =>
  (role === 'user' || role === 'assistant') && !within && !line?.aside;

export const tokensOf = (state?: StateVersion): number =>
  state ? state.systemTokens + state.toolTokens : 0;

export const sumOfTokens = (messages: readonly MessageFacts[]): number =>
  messages.reduce((sum, { tokens }) => sum + tokens, 0);

/** The system messages that an entry starts with. They are standing orders, not history. */
export function ordersIn({ messages, compaction }: Entry): readonly Message[] {
  const all = compaction?.messages ?? messages;
  const end = all.findIndex(({ role }) => role !== 'system');
  return end === -1 ? all : all.slice(0, end);
}

/** The estimate of the messages after `entry`. */
export const tokensAfter = (entry: Entry, head: Entry): number =>
  estimateThrough(head, head) - estimateThrough(head, entry);

/** The size of the context at `head`, once these messages stand for the path up to `through`. */
export function tokensIfCompacted(
  head: Entry,
  {
    through,
    kept,
    messages,
  }: Pick<Compaction, 'through' | 'kept'> & { messages: readonly MessageFacts[] },
): number {
  const ahead = sumOfTokens(kept.flatMap(ordersIn)) + sumOfTokens(messages);
  return tokensOf(head.path.state) + ahead + tokensAfter(through, head);
}

/**
 * `known` overrides what would be worked out: a state, a provider's count, a compaction that holds,
 * and the path before the entry once its edit has been applied.
 */
export function newEntry(
  parent: Entry | undefined,
  content: EntryContent,
  known: {
    state?: StateVersion | undefined;
    tokens?: number;
    compacted?: Entry;
    edited?: PathFacts;
  } = {},
): Entry {
  const { resumes, replaces, anchor, trimmed } = content;
  const last = resumes ?? parent;
  const previous = last && known.edited ? { ...last, path: known.edited } : last;
  const before = previous?.path ?? EMPTY_PATH;
  const state = 'state' in known ? known.state : before.state;
  let { shownMessages, estimate, openCalls, lastSpeaker, lastFormat, covered } = before;
  let tokens = Math.max(0, before.tokens - tokensOf(before.state)) + tokensOf(state);
  if (state === before.state) tokens = before.tokens;
  if (previous && known.compacted?.compaction)
    tokens = tokensIfCompacted(previous, known.compacted.compaction);

  for (const message of content.messages) {
    if (!isShown(message)) continue;
    shownMessages++;
    estimate += message.tokens;
    tokens += message.tokens;
    openCalls = openCallsAfter({ openCalls, lastSpeaker }, message, content.id);
    lastFormat = message.format;
    if (message.role !== 'system') lastSpeaker = message.role;
  }
  const { compaction } = content;
  if (previous && compaction) {
    tokens = tokensIfCompacted(previous, compaction);
    if (shownMessages === compaction.through.path.shownMessages) {
      lastSpeaker = compaction.messages.findLast(({ role }) => role !== 'system')?.role;
    }
  }
  const brought = content.origin ? [content.origin] : content.covers;
  if (brought) covered = covered.union(withAllCovered(brought).map(({ id }) => id));

  const { jump, depth } = linkTo(parent);
  const { id, kind, branch, stamp, messages, merge, covers, origin, usage, seen } = content;
  const path = {
    storedMessages: (parent?.path.storedMessages ?? 0) + messages.length,
    shownMessages,
    estimate,
    readable: before.readable + Number(isReadable(content)),
    tokens: known.tokens ?? tokens,
    compacted: known.compacted ?? before.compacted,
    openCalls,
    lastSpeaker,
    lastFormat,
    state,
    covered,
    resumption: resumes
      ? { ...linkTo(before.resumption), at: depth, to: resumes }
      : before.resumption,
    edits: before.edits,
    turn: before.turn,
    lastReply: before.lastReply,
    lastLinked: before.lastLinked,
    finalCut: compaction && messages[0]?.line?.final ? depth : before.finalCut,
    hasMainLine:
      before.hasMainLine ||
      (isOwnLine(content) && messages.some((one) => isShown(one) && !one.line?.sidechain)),
  };
  // Written out, not spread, so that entries have two layouts in memory, and most the small one.
  const isPlain =
    (merge ?? usage ?? seen ?? trimmed ?? compaction ?? resumes ?? anchor) === undefined;
  const entry: Entry = isPlain
    ? { id, kind, branch, stamp, messages, parent, jump, depth, path }
    : {
        id,
        kind,
        branch,
        stamp,
        messages,
        parent,
        jump,
        depth,
        path,
        merge,
        covers,
        origin,
        usage,
        seen,
        trimmed,
        compaction,
        resumes,
        replaces,
        anchor,
      };
  if (compaction) path.compacted = entry;
  if (messages.some(beginsTurn)) path.turn = entry;
  if (messages.some(({ role }) => role === 'assistant' || role === 'tool')) path.lastReply = entry;
  if (isLinked(content)) path.lastLinked = entry;
  return entry;
}

/** The entries, and all that the summaries among them stand for, at any remove. */
export function withAllCovered(entries: readonly Entry[]): Entry[] {
  const all = [...entries];
  for (const entry of all) for (const covered of entry.covers ?? []) all.push(covered);
  return all;
}

export function commonAncestor(a: Entry, b: Entry): Entry {
  return required(
    newestWhere(a, (entry) => isOnPath(entry, b)),
    'common root',
  );
}

/** The entries after `base` up to `head`, oldest first. */
export function entriesBetween(base: Entry | undefined, head: Entry): Entry[] {
  return [...walkBack(head, base)].reverse();
}
