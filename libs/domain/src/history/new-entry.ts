import { MergedEntries } from './merged-entries.js';
import { linkTo } from '../common/chain.js';
import type { MessageFacts } from '../events/message-facts.js';
import {
  isOwnLine,
  isShown,
  withAllCovered,
  type Entry,
  type EntryContent,
  type PathFacts,
  type StateVersion,
} from './entry.js';
import { tokensIfCompacted, tokensOfState } from './tokens.js';
import { NO_OPEN_CALLS, openCallsAfter } from './tool-calls.js';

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
  covered: new MergedEntries(),
  resumption: undefined,
  edits: undefined,
  turn: undefined,
  lastReply: undefined,
  lastLinked: undefined,
  finalCut: 0,
  hasMainLine: false,
};

const isReadable = ({ kind, compaction, messages }: EntryContent): boolean =>
  kind === 'state' || compaction !== undefined || messages.some(isShown);

// Lines of an agent's transcript file name their parent line by id. Returns whether this entry is in the main chain of
// those ids. A line that no model is sent is outside it if it is a sub-agent's, or only points back to an earlier entry.
function isLinked(content: EntryContent): boolean {
  const [first] = content.messages;
  if (!isOwnLine(content) || first?.line?.id === undefined) return false;
  return isShown(first) || (!content.anchor && !first.line.sidechain);
}

const beginsTurn = ({ role, within, line }: MessageFacts): boolean =>
  (role === 'user' || role === 'assistant') && !within && !line?.aside;

/**
 * Creates an entry and computes its path's facts. `known` overrides computed values: the state, the provider's token
 * count, a compaction that still applies, the previous path's facts with this entry's edit applied, and what is merged.
 */
export function newEntry(
  parent: Entry | undefined,
  content: EntryContent,
  known: {
    state?: StateVersion | undefined;
    tokens?: number;
    compacted?: Entry;
    edited?: PathFacts;
    covered?: MergedEntries;
  } = {},
): Entry {
  const { resumes, messages } = content;
  const last = resumes ?? parent;
  const previous = last && known.edited ? { ...last, path: known.edited } : last;
  const before = previous?.path ?? EMPTY_PATH;
  const state = 'state' in known ? known.state : before.state;
  let { shownMessages, estimate, openCalls, lastSpeaker, lastFormat, covered } = before;
  let tokens = Math.max(0, before.tokens - tokensOfState(before.state)) + tokensOfState(state);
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
  if (brought) covered = known.covered ?? covered.with(withAllCovered(brought));

  const link = linkTo(parent);
  const { depth } = link;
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
  const entry: Entry = { path, ...link, ...content };
  if (compaction) path.compacted = entry;
  if (messages.some(beginsTurn)) path.turn = entry;
  if (messages.some(({ role }) => role === 'assistant' || role === 'tool')) path.lastReply = entry;
  if (isLinked(content)) path.lastLinked = entry;
  return entry;
}
