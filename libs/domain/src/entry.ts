import { Set } from 'immutable';
import type { BodyRef } from './bodies.js';
import { isOnPath, linkTo, newestWhere, walkBack, type Link } from './chain.js';
import type { EntryId, JobId, MessageFacts, Role, Stamp, Usage } from './events.js';
import { required } from './problem.js';
import { NO_OPEN_CALLS, openCallsAfter, type OpenCalls } from './tool-calls.js';

export interface Message extends MessageFacts {
  readonly format: string;
  readonly body: BodyRef;
  /** The caller's own id for it. */
  readonly id?: string;
  readonly meta?: BodyRef;
}

/** A state is a whole one, or a merge patch on the `previous` one. */
export interface StateVersion {
  readonly mode: 'patch' | 'replace';
  readonly body: BodyRef;
  readonly previous: StateVersion | undefined;
  readonly systemTokens: number;
  readonly toolTokens: number;
  /** It began as the fields of an imported request body. */
  readonly imported: boolean;
}

/** What holds for the whole path up to an entry, kept so that no command has to walk a path. */
export interface PathFacts {
  readonly storedMessages: number;
  readonly shownMessages: number;
  readonly tokens: number;
  readonly openCalls: OpenCalls;
  readonly lastSpeaker: Role | undefined;
  readonly lastFormat: string | undefined;
  readonly state: StateVersion | undefined;
  /** The original entries that merges have brought to this path, at any remove. */
  readonly covered: Set<EntryId>;
}

export interface EntryContent {
  readonly id: EntryId;
  readonly kind: 'root' | 'message' | 'state' | 'merge';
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
}

export interface Entry extends EntryContent, Link<Entry> {
  readonly path: PathFacts;
}

const EMPTY_PATH: PathFacts = {
  storedMessages: 0,
  shownMessages: 0,
  tokens: 0,
  openCalls: NO_OPEN_CALLS,
  lastSpeaker: undefined,
  lastFormat: undefined,
  state: undefined,
  covered: Set(),
};

export const entryId = (index: number): EntryId => `e${index}`;

export const originalOf = (entry: Entry): Entry => entry.origin ?? entry;

export const isShown = (message: MessageFacts): boolean => message.role !== undefined;

const tokensOf = (state?: StateVersion): number =>
  state ? state.systemTokens + state.toolTokens : 0;

/** `known` overrides what would be worked out: a new state, or tokens that a provider counted. */
export function newEntry(
  parent: Entry | undefined,
  content: EntryContent,
  known: { state?: StateVersion | undefined; tokens?: number } = {},
): Entry {
  const before = parent?.path ?? EMPTY_PATH;
  const state = content.kind === 'state' ? known.state : before.state;
  let { shownMessages, openCalls, lastSpeaker, lastFormat, covered } = before;
  let tokens = Math.max(0, before.tokens - tokensOf(before.state)) + tokensOf(state);
  if (state === before.state) tokens = before.tokens;

  for (const message of content.messages) {
    if (!isShown(message)) continue;
    shownMessages++;
    tokens += message.tokens;
    openCalls = openCallsAfter(openCalls, message, content.id);
    lastFormat = message.format;
    if (message.role !== 'system') lastSpeaker = message.role;
  }
  const brought = content.origin ? [content.origin] : content.covers;
  if (brought) covered = covered.union(withAllCovered(brought).map(({ id }) => id));

  const { jump, depth } = linkTo(parent);
  const { id, kind, branch, stamp, messages, merge, covers, origin, usage, seen } = content;
  const path: PathFacts = {
    storedMessages: before.storedMessages + messages.length,
    shownMessages,
    tokens: known.tokens ?? tokens,
    openCalls,
    lastSpeaker,
    lastFormat,
    state,
    covered,
  };
  // Written out, not spread, so that all entries have one compact layout in memory.
  return {
    id,
    kind,
    branch,
    stamp,
    messages,
    merge,
    covers,
    origin,
    usage,
    seen,
    parent,
    jump,
    depth,
    path,
  };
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
