import type { Set } from 'immutable';
import type { BodyRef } from '../common/bodies.js';
import { isOnPath, newestWhere, walkBack, type Link } from '../common/chain.js';
import { required } from '../common/problem.js';
import type { EntryId, JobId, Stamp, Usage } from '../events/common.js';
import type { MessageFacts, Role } from '../events/message-facts.js';
import type { Told } from '../events/messages.js';
import type { OpenCalls } from './tool-calls.js';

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

/**
 * An immutable binary tree over the depths of the edited entries. A node covers `size` depths and
 * sums up their changes, so an edit, a lookup and a total up to any entry each take O(log n).
 */
export interface Edits {
  readonly size: number;
  readonly low: Edits | undefined;
  readonly high: Edits | undefined;
  /** On a leaf: what the entry holds now. Empty if its message was removed. */
  readonly messages: readonly Message[] | undefined;
  readonly addedTokens: number;
  readonly removed: number;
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

export const entryId = (index: number): EntryId => `e${index}`;

export const originalOf = (entry: Entry): Entry => entry.origin ?? entry;

export const isShown = (message: MessageFacts): boolean => message.role !== undefined;

/** A line of a tool's log, in the place where that tool wrote it. */
export const isOwnLine = ({ messages, merge }: EntryContent): boolean =>
  messages[0]?.line !== undefined && merge === undefined;

/** The system messages that an entry starts with. They are standing orders, not history. */
export function leadingSystemMessages({ messages, compaction }: Entry): readonly Message[] {
  const all = compaction?.messages ?? messages;
  const end = all.findIndex(({ role }) => role !== 'system');
  return end === -1 ? all : all.slice(0, end);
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
