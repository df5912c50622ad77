// Reads the events in which Codex records the outcome of a command, a patch or an MCP call.

import { fieldsIn, isFields, stringIn, type Fields } from '../core/fields.js';
import type { CallRecord } from '../core/view.js';
import { textsOf } from '../shared/blocks.js';

type Outcome = Omit<CallRecord, 'call'> & { readonly name: string; readonly input: string };

const PATCH_VERBS: Readonly<Record<string, string>> = { add: 'Add', delete: 'Delete' };

const hasFailed = ({ status }: Fields): boolean => status === 'failed' || status === 'declined';

const streamsOf = ({ stdout, stderr }: Fields): string =>
  [stdout, stderr].flatMap((text) => stringIn(text) ?? []).join('');

function commandOutcome(event: Fields): Outcome | undefined {
  // Skip commands that the user ran, and input that was sent to a command that was already running.
  if (event.source === 'user_shell' || event.source === 'unified_exec_interaction')
    return undefined;
  const exitCode = typeof event.exit_code === 'number' ? event.exit_code : undefined;
  return {
    name: 'exec_command',
    input: JSON.stringify({ command: event.command }),
    output: { text: stringIn(event.aggregated_output) ?? streamsOf(event), exitCode },
    isError: hasFailed(event),
  };
}

function patchOutcome(event: Fields): Outcome {
  const sections = Object.entries(fieldsIn(event.changes)).flatMap(([path, value]) => {
    const { type, content, unified_diff: diff, move_path: target } = fieldsIn(value);
    const added = type === 'add' ? stringIn(content)?.trimEnd().replace(/^/gm, '+') : undefined;
    return [
      `*** ${PATCH_VERBS[String(type)] ?? 'Update'} File: ${path}`,
      ...(typeof target === 'string' ? [`*** Move to: ${target}`] : []),
      added ?? stringIn(diff) ?? '',
    ];
  });
  const isError = hasFailed(event) || event.success === false;
  return {
    name: 'apply_patch',
    input: sections.join('\n'),
    output: { text: streamsOf(event) },
    isError,
  };
}

function mcpOutcome(event: Fields): Outcome {
  const { server, tool, arguments: input } = isFields(event.invocation) ? event.invocation : event;
  const { Ok: answer = event.result, Err: refusal } = fieldsIn(event.result);
  const error = stringIn(refusal ?? fieldsIn(event.error).message);
  const texts = textsOf(fieldsIn(answer).content);
  return {
    name: `mcp__${stringIn(server) ?? ''}__${stringIn(tool) ?? ''}`,
    input: JSON.stringify(input ?? {}),
    output: { text: error ?? texts.join('\n') },
    isError: hasFailed(event) || error !== undefined || fieldsIn(answer).isError === true,
  };
}

/** The reader for each kind of outcome, by its item type in paginated rollouts and event type in older ones. */
const OUTCOME_READERS = new Map<unknown, (event: Fields) => Outcome | undefined>([
  ['CommandExecution', commandOutcome],
  ['exec_command_end', commandOutcome],
  ['FileChange', patchOutcome],
  ['patch_apply_end', patchOutcome],
  ['McpToolCall', mcpOutcome],
  ['mcp_tool_call_end', mcpOutcome],
]);

export function callRecordIn(line: Fields): CallRecord | undefined {
  const payload = fieldsIn(line.type === 'event_msg' && line.payload);
  const event = payload.type === 'item_completed' ? fieldsIn(payload.item) : payload;
  const recorded = OUTCOME_READERS.get(event.type)?.(event);
  if (!recorded) return undefined;
  const { name, input, ...outcome } = recorded;
  return {
    call: { type: 'call', id: stringIn(event.call_id ?? event.id) ?? '', name, input },
    ...outcome,
  };
}
