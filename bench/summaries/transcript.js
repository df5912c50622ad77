// The evaluation's own reading of a transcript. It shares no code with the summariser, so that it can
// show what the summariser misses.

import { textOf, viewOf } from '#formats';
import { callsIn } from './calls.js';

const LOGS = ['claude-code', 'codex', 'pi'];
/** Matches text that a coding agent inserts as the user: a tagged block, a notice in brackets, or AGENTS.md. */
const BY_THE_TOOL =
  /^(?:<[a-z][\w-]*[ >]|\[[^\n]*\]$|# AGENTS\.md instructions|Caveat: The messages below)/;

/** Returns an entry's position in the transcript, which is the number in its id. */
export const placeOf = (entry) => Number(entry.slice(1));

function toolSummaryIn({ format, value, parts }) {
  if (format === 'claude-code') return value.isCompactSummary ? textOf(parts) : undefined;
  if (format === 'pi') return value.type === 'compaction' ? value.summary : undefined;
  return format === 'codex' && value.type === 'compacted' ? value.payload?.message : undefined;
}

function typedIn({ format, value, role, parts, isOutput, toolSummary }) {
  if (role !== 'user' || isOutput || toolSummary || value.isMeta) return '';
  if (format === 'pi' && value.message?.role !== 'user') return '';
  const texts = parts.flatMap(({ type, text }) => (type === 'text' ? text.trim() : []));
  if (!LOGS.includes(format)) return texts.join('\n').replace(/<\/?[a-z][\w-]*>/g, ' ');
  return texts
    .map((text) => /<command-args>(.*?)<\/command-args>/s.exec(text)?.[1] ?? text)
    .map((text) => text.split('## My request for Codex:').at(-1))
    .filter((text) => !BY_THE_TOOL.test(text))
    .join('\n');
}

/** Marks command output. In a run without tool calls, it comes as the user messages after the first reply. */
function markOutputs(lines) {
  const hasCode = ({ role, text }) => role === 'user' && text.startsWith('<returncode>');
  if (!lines.some(hasCode)) return;
  const firstReply = lines.findIndex(({ role }) => role === 'assistant');
  for (const line of lines.slice(firstReply)) line.isOutput = line.role === 'user';
}

/** Reads a transcript. `lines` has all its records, and `messages` only the conversation, without system messages. */
export function transcriptOf({ records, patch }, labelled) {
  const lines = records.map((record) => {
    const view = viewOf(record.format, record.value);
    const { role, parts = [], aborted } = (record.isMerged && view) || {};
    const toolSummary = toolSummaryIn({ ...record, parts: view?.parts ?? [] });
    const at = placeOf(record.entry);
    return { ...record, at, role, parts, aborted, toolSummary, text: textOf(parts) };
  });
  markOutputs(lines);
  return {
    lines,
    patch,
    messages: lines.filter(({ role }) => role && role !== 'system'),
    requests: lines.map((line) => ({ at: line.at, text: typedIn(line).trim() })),
    calls: callsIn(lines, labelled),
    folder: lines.map(({ value }) => value.cwd ?? value.payload?.cwd).find(Boolean),
  };
}

/** Returns the transcript up to the position `end`. Only the whole transcript has the final patch. */
export function before(transcript, end) {
  if (end === Infinity) return transcript;
  const earlier = (list) => list.filter(({ at }) => at < end);
  const { lines, messages, requests, calls, folder } = transcript;
  return {
    lines: earlier(lines),
    messages: earlier(messages),
    requests: earlier(requests),
    calls: calls.filter(({ at, answeredAt = at }) => answeredAt < end),
    folder,
  };
}

/** Returns the position of the first reply after this share of the messages that parts no call from its result. */
export function cutAt({ messages, calls }, share) {
  const splitsCall = (end) => calls.some(({ at, answeredAt }) => at < end && answeredAt >= end);
  const start = Math.max(1, Math.floor(share * messages.length));
  return messages.find(
    ({ role, at }, index) =>
      index >= start &&
      role === 'assistant' &&
      messages[index - 1].role !== 'assistant' &&
      !splitsCall(at),
  )?.at;
}
