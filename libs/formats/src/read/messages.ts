import {
  Problem,
  type LineClaims,
  type MessageFacts,
  type PromptPatches,
  type SummaryMessages,
} from '#domain';
import { FormatMismatch } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import { fieldsIn, objectsIn, type Fields } from '../core/fields.js';
import { checksum } from '../core/lines.js';
import type { Log, Prompt } from '../core/log.js';
import { resultIdsIn, type MessageView, type Part } from '../core/view.js';
import { codecOf, findCodec, OPAQUE } from '../registry/codecs.js';
import { toMillis } from '../shared/times.js';
import { estimateMessage } from '../tokens/message-tokens.js';
import { isMessage, likelyCodecOf, logCodecOf } from './detection.js';

/** Everything that the append command needs to know about a message. */
export interface Reading {
  readonly facts: MessageFacts;
  readonly claims?: LineClaims;
  /** The message's own timestamp, in milliseconds since 1970. */
  readonly writtenAt?: number;
  /** Set for a line that edits an earlier message. Builds the edited message from both lines' JSON texts. */
  readonly replacement?: (target: string, line: string) => { text: string; facts: MessageFacts };
  /** Set for a line that changes the system prompt or tools. Applies it to `base`, and returns a merge patch for `current`. */
  readonly prompt?: (base: PromptPatches, current: PromptPatches) => string | undefined;
  /** The session settings that a transcript line sets, as a merge patch. `told` has a checksum of each value. */
  readonly settings?: {
    readonly patch: object;
    readonly told: Record<string, number>;
    readonly onlyFirst: true | undefined;
  };
}

/** Reads a message, and refuses it if it is invalid. `field` is its path in the request, for the error. */
export function readMessage(format: string, message: unknown, field: string): Reading {
  const { mismatch, ...reading } = readAnyway(format, message);
  if (mismatch) throw refusal(format, message, field, mismatch);
  return reading;
}

/** Reads a message without refusing it. An invalid one is marked with `mismatch`, and is sent to no model. */
export function readAnyway(
  format: string,
  message: unknown,
): Reading & { mismatch?: FormatMismatch } {
  const codec = findCodec(format);
  if (!codec) return { facts: { tokens: 0 } };
  try {
    return readingOf(codec, message, codec.view(message));
  } catch (error) {
    if (!(error instanceof FormatMismatch)) throw error;
    return { ...readingOf(codec, message, undefined), mismatch: error };
  }
}

/**
 * Explains why a transcript record cannot be read as a message, or returns undefined if it is ordinary metadata. Without this
 * check, a message in another format would be mistaken for a new kind of metadata line.
 */
export function whyUnreadable(format: string, record: unknown): string | undefined {
  const { mismatch } = readAnyway(format, record);
  if (mismatch) return `${mismatch.field.slice(1)} ${mismatch.message}`;
  const log = findCodec(format)?.log;
  if (!log || log.owns(fieldsIn(record))) return undefined;
  const other = logCodecOf(record);
  if (other) return `it is a line of ${other.name}`;
  return isMessage(record) ? `it is a message, but not a line of ${format}` : undefined;
}

function readingOf(codec: Codec, message: unknown, view: MessageView | undefined): Reading {
  const facts: MessageFacts = view ? factsOf(codec, view) : { tokens: 0 };
  const writtenAt = toMillis(codec.timeOf?.(fieldsIn(message)));
  if (!codec.log) return { facts, writtenAt };
  const { facts: line, claims, settings, onlyFirst } = codec.log.read(fieldsIn(message), view);
  const named = Object.entries(settings ?? {}).filter(([, value]) => value);
  const checksums = Object.fromEntries(named.map(([name, value]) => [name, checksum(value)]));
  return {
    facts: claims.instructs && facts.role === 'system' ? { tokens: 0, line } : { ...facts, line },
    claims,
    prompt: codec.log.prompt && promptPatcher(codec.log, claims.instructs && fieldsIn(message)),
    replacement: claims.edits && messageEditor(codec),
    writtenAt,
    settings:
      named.length > 0
        ? { patch: Object.fromEntries(named), told: checksums, onlyFirst }
        : undefined,
  };
}

const PROMPT_FIELDS = ['system', 'tools'] as const;

function promptIn(patches: PromptPatches): Prompt {
  const listOf = (name: keyof Prompt): Fields[] =>
    objectsIn(fieldsIn(JSON.parse(patches[name] ?? '{}'))[name]);
  return { system: listOf('system'), tools: listOf('tools') };
}

/** Returns a function that computes how `line` changes the system prompt and tools. With no `line`, it resets them to `base`. */
function promptPatcher(log: Log, line: Fields | undefined): Reading['prompt'] {
  return (base, current) => {
    const [before, stored] = [promptIn(base), promptIn(current)];
    const after = (line && log.prompt?.(line, before)) ?? before;
    const changed = PROMPT_FIELDS.filter(
      (name) => JSON.stringify(after[name]) !== JSON.stringify(stored[name]),
    ).map((name) => [name, after[name].length > 0 ? after[name] : null]);
    return changed.length > 0 ? JSON.stringify(Object.fromEntries(changed)) : undefined;
  };
}

function messageEditor({ name, log }: Codec): Reading['replacement'] {
  const edited = log?.edited?.bind(log);
  return (
    edited &&
    ((target, line) => {
      const text = edited(target, line);
      return { text, facts: readAnyway(name, JSON.parse(text)).facts };
    })
  );
}

/** Returns the parts whose calls and results must be matched with other messages, omitting calls answered in this message. */
function partsToPair({ parts, steps }: MessageView): readonly Part[] {
  if (!steps) return parts;
  const last = steps.findLastIndex(({ role }) => role !== 'tool');
  const [reply, answers] = steps.slice(last);
  const answered = new Set(resultIdsIn(answers?.parts ?? []));
  return reply?.parts.filter((part) => part.type === 'call' && !answered.has(part.id)) ?? [];
}

function pendingIdsOf(part: Part): readonly string[] {
  if (part.type === 'call') return part.needsNoResult ? [part.id] : [];
  return part.type === 'result' && part.isRunning ? part.ids : [];
}

function factsOf({ joinsReplies }: Codec, view: MessageView): MessageFacts {
  const { role, parts } = view;
  const toPair = partsToPair(view);
  // Loaded sessions keep these arrays. `slice` frees the spare capacity (17 slots) that `flatMap` allocates.
  const calls = toPair.filter((part) => part.type === 'call').map(({ id, name }) => ({ id, name }));
  const results = resultIdsIn(toPair).slice();
  const byTool = toPair
    .flatMap((part) => (part.type === 'result' ? (part.tool ?? []) : []))
    .slice();
  const pending = toPair.flatMap(pendingIdsOf).slice();
  const joins = role === 'assistant' ? joinsReplies : undefined;
  const isOnlyReasoning = parts.length > 0 && parts.every(({ type }) => type === 'reasoning');
  return {
    role,
    tokens: estimateMessage(parts),
    calls: calls.length > 0 ? calls : undefined,
    // A tool message with no results, such as an approval, gets [], so that compaction never separates it from its call.
    results: results.length + byTool.length > 0 || role === 'tool' ? results : undefined,
    resultsByTool: byTool.length > 0 ? byTool : undefined,
    pending: pending.length > 0 ? pending : undefined,
    joins,
    leads: isOnlyReasoning ? joins : undefined,
  };
}

function refusal(format: string, message: unknown, at: string, mismatch: FormatMismatch): Problem {
  const field = at + mismatch.field;
  const guess = likelyCodecOf(message)?.name;
  const other = guess === format ? undefined : guess;
  const advice =
    other === undefined
      ? `Correct it, or store it with the format "${OPAQUE}", which no model is shown.`
      : `It seems to be ${other}: set the format to "${other}".`;
  return new Problem(
    'invalid_request',
    `${field} ${mismatch.message}, so the message does not fit the format ${format}. ${advice}`,
    { field, format, seemsToBe: other },
  );
}

/** The user messages that are placed before and after a summary. */
const SUMMARY_PROMPTS = {
  merge: [
    'What did you find in the work that you did on the side?',
    'Continue, with those findings in mind.',
  ],
  compaction: ['Sum up our conversation so far.', 'Continue from there.'],
} as const;

export type Occasion = keyof typeof SUMMARY_PROMPTS;

/** Builds the messages that present a compaction summary. They are stored, so new wording never changes a past context. */
export function summaryMessages(
  format: string,
  summary: string,
  occasion: Occasion,
): SummaryMessages<string> {
  const codec = codecOf(format);
  const [opening, closing] = SUMMARY_PROMPTS[occasion];
  return {
    opening: codec.textMessage('user', opening),
    summary: codec.textMessage('assistant', summary),
    closing: codec.textMessage('user', closing),
  };
}
