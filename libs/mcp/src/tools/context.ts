import { z } from 'zod';
import { MAX_CHARACTERS, partOf, sizeOf, truncate } from '#agent-tools';
import { actorLabel, type Context } from '#client';
import { textOf, viewOf } from '#formats';
import { hintAbout } from '../hints.js';
import { entryField, READS, sessionTool, word } from '../tool.js';

const MESSAGE_CHARACTERS = 1500;
const PART_CHARACTERS = 12_000;

/** Much more is fetched than fits into a result, because long messages are shortened only after fetching. */
const FETCHED_TOKENS = 50_000;

interface Shown {
  readonly entry: string;
  readonly role: string;
  readonly text: string;
}

function shownMessagesOf({ messages, entries, formats, repairs }: Context): Shown[] {
  const shown = entries.map((entry, at) => {
    const { role = 'opaque', parts = [] } = viewOf(formats[at] ?? '', messages[at]) ?? {};
    return { entry, role, text: truncate(textOf(parts), MESSAGE_CHARACTERS) };
  });
  if (repairs.length === 0) return shown;
  // A context cut to a token limit may omit messages near its start, so show it from the first assistant reply on.
  const start = shown.findIndex(({ role }) => role !== 'system');
  const reply = shown.findIndex(({ role }, at) => at > start && role === 'assistant');
  return shown.slice(reply === -1 ? start : reply);
}

/** Returns the newest whole entries that fit, and always at least one so that paging makes progress. */
function newestWithin(shown: readonly Shown[], characters: number): Shown[] {
  let [first, size] = [shown.length, 0];
  for (const [at, message] of [...shown.entries()].reverse()) {
    size += sizeOf(message) + 1;
    if (size > characters && first < shown.length) break;
    if (shown[at - 1]?.entry !== message.entry) first = at;
  }
  return shown.slice(first);
}

export const readContext = sessionTool('read_context', {
  title: 'Read a conversation',
  description:
    'Reads the newest messages of a branch, checkpoint or other ref as text, oldest first. Long messages are cut: read_message gives one in full. To read further back, pass the result\'s "earlier" as ref.',
  annotations: READS,
  input: {
    ref: word.optional().describe('The default branch if absent.'),
    maxCharacters: z
      .int()
      .min(500)
      .max(MAX_CHARACTERS * 0.8)
      .default(8000),
  },
  async run({ ref, maxCharacters }, { session, usualBranch }) {
    const context = await session.context({ ref: ref ?? usualBranch, maxTokens: FETCHED_TOKENS });
    const { branch, head, version, openToolCalls, repairs } = context;
    const messages = newestWithin(shownMessagesOf(context), maxCharacters);
    const isWhole = repairs.length === 0 && messages.length === context.messages.length;
    const says = isWhole
      ? 'This is the whole context.'
      : 'These are the newest messages. For those before them, pass "earlier" as ref.';
    return {
      says: says + hintAbout(...messages.map(({ text }) => text)),
      data: {
        branch,
        head,
        version,
        earlier: isWhole ? undefined : `${messages[0]?.entry ?? head}~1`,
        messages,
        unansweredCalls: openToolCalls.length > 0 ? openToolCalls : undefined,
      },
    };
  },
});

export const readMessage = sessionTool('read_message', {
  title: 'Read one message',
  description:
    'Reads the full text of one entry that read_context, diff or a summary named, a part at a time.',
  annotations: READS,
  input: {
    entry: entryField,
    offset: z.int().min(0).default(0).describe('The "next" of the part before.'),
  },
  async run({ entry, offset }, { session }) {
    const { kind, role, branch, actor, time, format, message } = await session.entry(entry);
    const whole = textOf(viewOf(format ?? '', message)?.parts ?? []);
    const { text, next } = partOf(whole, offset, PART_CHARACTERS);
    return {
      says: next === undefined ? 'The text ends here.' : 'There is more: pass "next" as offset.',
      data: { entry, kind, role, branch, by: actorLabel(actor), time, next, text },
    };
  },
});
