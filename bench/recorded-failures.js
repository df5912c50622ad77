// The calls that a transcript itself records as failed. This shares no code with the ledger, so that
// it can show what the ledger's rule misses.

import { textOf } from '#formats';

const listOf = (value) => (Array.isArray(value) ? value : []);

const flaggedBlocks = (message) =>
  listOf(message?.content).flatMap((block) => (block.is_error === true ? block.tool_use_id : []));

/** Codex starts an output with lines of its own, and ends them with this one. */
function headerOf(output) {
  const end = output.indexOf('Output:\n');
  const hasOne = /^(?:Chunk ID|Wall time|Exit code):/.test(output) && end !== -1;
  return hasOne ? output.slice(0, end) : '';
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function failedItem(item) {
  const { type, output, exit_code: exitCode, success, status, result } = item ?? {};
  if (!/_(?:output|end)$/.test(type)) return [];
  const text = typeof output === 'string' ? output : '';
  const inHeader = /^(?:Process exited with code|Exit code:) (-?\d+)$/m.exec(headerOf(text))?.[1];
  const code = Number(exitCode ?? inHeader ?? parsed(text)?.metadata?.exit_code ?? 0);
  const isRefused = (success ?? output?.success) === false || status === 'failed';
  return code !== 0 || isRefused || result?.Err || result?.Ok?.isError ? [item.call_id] : [];
}

/** For each format, the ids of the calls that one record says have failed. */
const FAILED_IN = {
  anthropic: flaggedBlocks,
  'claude-code': (line) => flaggedBlocks(line.message),
  pi: ({ message }) => (message?.isError === true ? [message.toolCallId] : []),
  codex: (line) => failedItem(line.payload),
  'openai-responses': failedItem,
  // It has no flag, so a tool's own first word is all that there is.
  'openai-chat': ({ role, content, tool_call_id: id, tool_call_ids: ids }) =>
    role === 'tool' && /^(?:Error|Exit code [1-9])/.test(content) ? (ids ?? [id]) : [],
};

/**
 * Each failed call among `messages`, with its output. `records` are all that the transcript holds, and
 * `labelled` are the ids of calls that count as failed though it does not say so.
 */
export function recordedFailures(messages, records, labelled = new Set()) {
  const shown = new Map(messages.map((message) => [message.entry, message]));
  const [latest, processes, failed] = [new Map(), new Map(), new Set()];
  // Looking in on a process is no call of its own: what fails is the command that started it.
  const commandOf = (exchange) => exchange.process ?? exchange;

  for (const { entry, format, value } of records) {
    const { parts = [], aborted } = shown.get(entry) ?? {};
    for (const part of parts) {
      if (part.type === 'call') latest.set(part.id, { call: part, output: '', aborted });
      const exchange = part.type === 'result' && latest.get(part.ids[0]);
      if (!exchange) continue;
      const output = textOf(part.parts);
      const header = headerOf(output);
      if (header) exchange.process = processes.get(`${parsed(exchange.call.input)?.session_id}`);
      const running = /session ID (\d+)$/m.exec(header)?.[1];
      if (running) processes.set(running, commandOf(exchange));
      commandOf(exchange).output += header ? output.slice(`${header}Output:\n`.length) : output;
      if (labelled.has(exchange.call.id)) failed.add(commandOf(exchange));
    }
    for (const id of FAILED_IN[format]?.(value) ?? []) {
      if (latest.has(id)) failed.add(commandOf(latest.get(id)));
    }
  }
  return [...failed].filter(({ aborted }) => !aborted);
}
