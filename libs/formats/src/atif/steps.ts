// Reads one step of an ATIF trajectory. An agent's step contains its reply, its tool calls and their results.

import type { Role } from '#domain';
import { arrayAt, objectAt, oneOf, stringAt } from '../core/checks.js';
import { unknownBlock } from '../core/content.js';
import { fieldsIn, isAbsent, stringIn, stringOrJson, type Fields } from '../core/fields.js';
import type { CallPart, MessageView, Part } from '../core/view.js';
import { readCall } from '../shared/blocks.js';
import { groupBy } from '../shared/groups.js';
import { replyInSteps, sharedResults, textParts } from '../shared/tool-output.js';

export const SOURCES: Readonly<Record<string, Role>> = {
  system: 'system',
  user: 'user',
  agent: 'assistant',
};

interface Result {
  readonly id: string | undefined;
  readonly isError: boolean;
  readonly parts: readonly Part[];
}

/** Returns how a system step changed the context, such as `replace` or `append`. Undefined for other steps. */
export function contextChangeOf({ source, extra }: Fields): string | undefined {
  const { type, boundary } = fieldsIn(fieldsIn(extra).context_management);
  if (source !== 'system') return undefined;
  return stringIn(boundary) ?? (type === 'injection' ? 'append' : stringIn(type));
}

function contentParts(content: unknown, at: string): Part[] {
  if (!Array.isArray(content)) return textParts(stringAt(content, at));
  return arrayAt(content, at, (element, field): Part[] => {
    const block = objectAt(element, field);
    const type = stringAt(block.type, `${field}.type`);
    if (type === 'text') return textParts(stringAt(block.text, `${field}.text`));
    if (type !== 'image' && type !== 'audio') return [unknownBlock(type, block)];
    const path = stringIn(fieldsIn(block.source).path) ?? '';
    return [
      { type: 'media', kind: type, url: /^(https?:\/\/|data:)/.test(path) ? path : undefined },
    ];
  }).flat();
}

const callsOf = ({ tool_calls: calls }: Fields): CallPart[] =>
  arrayAt(calls ?? [], '.tool_calls', (element, field) => {
    const call = objectAt(element, field);
    const input = stringOrJson(call.arguments ?? {});
    return readCall(call, field, ['tool_call_id', 'function_name'], input);
  });

function resultsOf({ observation }: Fields): Result[] {
  if (isAbsent(observation)) return [];
  const { results } = objectAt(observation, '.observation');
  return arrayAt(results, '.observation.results', (element, field) => {
    const { source_call_id: id, content, extra } = objectAt(element, field);
    // ATIF has no error flag. Harbor's converters write one of these two fields instead.
    const { is_error: failed, tool_result_is_error: alsoFailed } = fieldsIn(extra);
    const parts = contentParts(content ?? '', `${field}.content`);
    return { id: stringIn(id), isError: failed === true || alsoFailed === true, parts };
  });
}

const merged = (ids: readonly string[], results: readonly Result[]): Part[] =>
  sharedResults(
    ids,
    results.flatMap(({ parts }) => parts),
    results.some(({ isError }) => isError),
  );

/**
 * Pairs a step's results with its calls. Results without a call id go to the calls that are still unanswered: one
 * each if the counts match, or else as one shared output, like a terminal screen after several commands.
 */
function answerSteps(calls: readonly CallPart[], results: readonly Result[]): MessageView[] {
  const ids = new Set<string | undefined>(calls.map(({ id }) => id));
  const byCall = groupBy(results, ({ id }) => (ids.has(id) ? id : undefined));
  const unmatched = byCall.get(undefined) ?? [];
  const open = calls.map(({ id }) => id).filter((id) => !byCall.has(id));
  const answers = [...byCall].flatMap(([id, own]) => (id === undefined ? [] : merged([id], own)));
  if (open.length === 0 || unmatched.length === 0) {
    return [
      { role: 'tool', parts: answers },
      { role: 'user', parts: unmatched.flatMap(({ parts }) => parts) },
    ];
  }
  const rest =
    open.length === unmatched.length
      ? open.flatMap((id, at) => merged([id], unmatched.slice(at, at + 1)))
      : merged(open, unmatched);
  return [{ role: 'tool', parts: [...answers, ...rest] }];
}

export function view(value: unknown): MessageView | undefined {
  const step = objectAt(value, '');
  const role = oneOf(SOURCES, step.source, '.source');
  const content = contentParts(step.message === null ? '' : step.message, '.message');
  const results = resultsOf(step);
  const observed = results.flatMap(({ parts }) => parts);
  let stepView: MessageView = { role, parts: [...content, ...observed] };
  if (role === 'assistant') {
    const calls = callsOf(step);
    const parts = [...textParts(step.reasoning_content, 'reasoning'), ...content, ...calls];
    stepView = replyInSteps([{ role, parts }, ...answerSteps(calls, results)]);
  } else if (contextChangeOf(step) !== undefined) {
    // For a step that changes the context, the model saw the step's observation. The step's message only describes the change.
    stepView = { role: 'user', parts: observed };
  }
  return stepView.parts.length > 0 ? stepView : undefined;
}
