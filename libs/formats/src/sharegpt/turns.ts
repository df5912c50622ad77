// Reads one turn of a ShareGPT conversation, which has `from` and `value`, or `role` and `content`.

import { elementsOf, membersOf } from '#json';
import { arrayAt, FormatMismatch, objectAt, oneOf, stringAt } from '../core/checks.js';
import { fieldsIn, isAbsent, stringIn, type Fields } from '../core/fields.js';
import type { MessageView, Part } from '../core/view.js';
import { exactInputIn } from '../json/exact.js';
import { jsonIn } from '../json/lenient.js';
import { openAiChat } from '../openai-chat/codec.js';
import { outputWithoutCall, sharedResults, textParts } from '../shared/tool-output.js';

type Kind = 'system' | 'user' | 'assistant' | 'call' | 'result' | 'output';

/** Maps each speaker name to a kind of turn. A `result` answers a `call` turn, and an `output` answers calls written as text. */
const KINDS: Readonly<Record<string, Kind>> = {
  system: 'system',
  human: 'user',
  user: 'user',
  gpt: 'assistant',
  assistant: 'assistant',
  chatgpt: 'assistant',
  bing: 'assistant',
  bard: 'assistant',
  model: 'assistant',
  function_call: 'call',
  tool_call: 'call',
  observation: 'result',
  function_response: 'result',
  tool_response: 'result',
  tool: 'output',
  function: 'output',
};

/** ShareGPT's calls have no ids, so each gets one from its position in its turn. */
const callId = (at: number): string => `call_${at + 1}`;

const speakerOf = (turn: Fields): unknown => turn.from ?? turn.role;

export function kindOf(turn: Fields): Kind | undefined {
  const speaker = stringIn(speakerOf(turn))?.toLowerCase();
  return speaker !== undefined && Object.hasOwn(KINDS, speaker) ? KINDS[speaker] : undefined;
}

/** Returns the call ids that a tool's output answers by default, when it has no `tool_call_ids`. */
export const defaultIds = (turn: Fields): string[] =>
  kindOf(turn) === 'result' ? [callId(0)] : [];

export const namesItsCalls = (turn: Fields): boolean =>
  !isAbsent(turn.tool_call_id) || !isAbsent(turn.tool_call_ids);

function between(text: string, tag: string): { inner: string; rest: string } | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = start === -1 ? -1 : text.indexOf(`</${tag}>`, start);
  if (end === -1) return undefined;
  const inner = text.slice(start + tag.length + 2, end);
  return { inner, rest: text.slice(0, start) + text.slice(end + tag.length + 3) };
}

/** Parses JSON that is a call or a list of calls. Returns undefined for any other text. */
function callsIn(json: string): Part[] | undefined {
  const calls = [jsonIn(json)].flat();
  const names = calls.flatMap((call) => stringIn(fieldsIn(call).name) ?? []);
  if (names.length === 0 || names.length < calls.length) return undefined;
  const texts = json.startsWith('[') ? [...elementsOf(json)] : [json];
  return names.map((name, at) => {
    const input = exactInputIn(texts[at], ['arguments', 'parameters']);
    return { type: 'call', id: callId(at), name, input };
  });
}

/** Reads a `function_call` turn. LLaMA-Factory allows thoughts before the call's JSON, or any text around JSON in tags. */
export function callParts(text: string): Part[] {
  const whole = callsIn(text.trim());
  if (whole) return whole;
  const tagged = between(text, 'tool_call');
  const thought = between(text, 'think');
  const json = tagged?.inner ?? thought?.rest ?? '';
  const calls = tagged?.rest.includes('<tool_call>') ? undefined : callsIn(json.trim());
  if (!calls) return textParts(text);
  return [...(tagged ? textParts(tagged.rest) : textParts(thought?.inner, 'reasoning')), ...calls];
}

/** Reads a turn with the OpenAI chat codec, because some data sets mix in OpenAI's fields and blocks. */
function chatView(turn: Fields, role: string, content: unknown): MessageView {
  const { tool_calls, function_call } = turn;
  const chat = openAiChat.view({ role, content, tool_calls, function_call });
  return { role: chat?.role ?? 'user', parts: chat?.parts ?? [] };
}

function answeredIds(turn: Fields): string[] {
  if (!isAbsent(turn.tool_call_id)) return [stringAt(turn.tool_call_id, '.tool_call_id')];
  if (isAbsent(turn.tool_call_ids)) return defaultIds(turn);
  return arrayAt(turn.tool_call_ids, '.tool_call_ids', stringAt);
}

export function view(value: unknown): MessageView {
  const turn = objectAt(value, '');
  const [speaker, field] =
    'role' in turn && !('from' in turn) ? ['.role', '.content'] : ['.from', '.value'];
  const kind = kindOf(turn) ?? oneOf(KINDS, speakerOf(turn), speaker);
  const content = turn.value ?? turn.content;
  if (kind === 'call') return { role: 'assistant', parts: callParts(stringAt(content, field)) };

  const hasCalls = !isAbsent(turn.tool_calls ?? turn.function_call);
  if (!Array.isArray(content) && !(hasCalls && isAbsent(content))) stringAt(content, field);
  if (kind !== 'result' && kind !== 'output') {
    const { role, parts } = chatView(turn, kind, content);
    return { role, parts: [...textParts(turn.reasoning_content, 'reasoning'), ...parts] };
  }
  if (hasCalls) throw new FormatMismatch('.tool_calls', 'belongs only on a reply');
  const { parts } = chatView(turn, 'user', content);
  const ids = answeredIds(turn);
  return ids.length > 0
    ? { role: 'tool', parts: sharedResults(ids, parts) }
    : outputWithoutCall(parts);
}

/** Returns the original JSON text of the input of each call in a turn's `tool_calls`, or [] if it has no such list. */
export const exactInputs = (turn: string): string[] =>
  membersOf(turn).get('tool_calls')?.startsWith('[') ? (openAiChat.exactInputs?.(turn) ?? []) : [];
