// Finds a transcript's tool calls, and which of them it records as failed.

import { textOf } from '#formats';
import { parsed } from './words.js';

const listOf = (value) => (Array.isArray(value) ? value : []);

const flaggedBlocks = (message) =>
  listOf(message?.content).flatMap((block) => (block.is_error === true ? block.tool_use_id : []));

/** Returns the header that Codex puts before a command's output, up to the line "Output:". */
function headerOf(output) {
  const end = output.indexOf('Output:\n');
  const hasOne = /^(?:Chunk ID|Wall time|Exit code):/.test(output) && end !== -1;
  return hasOne ? output.slice(0, end) : '';
}

function failedItem(item) {
  const { type, output, exit_code: exitCode, success, status, result } = item ?? {};
  if (!/_(?:output|end)$/.test(type)) return [];
  const text = typeof output === 'string' ? output : (listOf(output)[0]?.text ?? '');
  const inHeader = /^(?:Process exited with code|Exit code:) (-?\d+)$/m.exec(headerOf(text))?.[1];
  const code = Number(exitCode ?? inHeader ?? parsed(text)?.metadata?.exit_code ?? 0);
  const isRefused =
    (success ?? output?.success) === false ||
    status === 'failed' ||
    text.startsWith('Script failed');
  return code !== 0 || isRefused || result?.Err || result?.Ok?.isError ? [item.call_id] : [];
}

/** For each format, a function that returns the ids of the calls that a record marks as failed. */
const FAILED_IN = {
  anthropic: flaggedBlocks,
  'claude-code': (line) => flaggedBlocks(line.message),
  pi: ({ message }) => (message?.isError === true ? [message.toolCallId] : []),
  codex: (line) => failedItem(line.payload),
  'openai-responses': failedItem,
  // This format has no error flag, so the first word of the tool's output decides.
  'openai-chat': ({ role, content, tool_call_id: id, tool_call_ids: ids }) =>
    role === 'tool' && /^(?:Error|Exit code [1-9])/.test(content) ? (ids ?? [id]) : [],
};

/** Returns the string arguments of a call. An input that is not JSON counts as one string. */
function argumentsOf(input) {
  const found = [];
  try {
    JSON.parse(input, (name, value) => {
      if (typeof value === 'string') found.push({ name, value });
      return value;
    });
    return found;
  } catch {
    return [{ name: 'input', value: input }];
  }
}

/** Returns a command as one string. Codex records it as `["bash", "-lc", "…"]`. */
const asTyped = (command) =>
  Array.isArray(command) ? command.slice(/^-l?c$/.test(command[1]) ? 2 : 0).join(' ') : command;

function commandIn({ name, input }) {
  const { command, cmd, path } = parsed(input) ?? {};
  // A call with a path is from an editor tool, whose `command` is not a shell command but a word like "view".
  if (path === undefined && (command ?? cmd)) return `${asTyped(command ?? cmd)}`;
  if (name !== 'exec') return undefined;
  const inScript = input.matchAll(/\bcmd"?:\s*("(?:[^"\\]|\\.)*")/g);
  return Array.from(inScript, ([, text]) => parsed(text) ?? text).join('\n') || undefined;
}

const shellCall = (command, facts) => ({
  name: 'shell',
  command,
  args: [{ name: 'command', value: command }],
  ...facts,
});

/** Makes a call from a reply's only fenced shell block, with the return code and output from the next message. */
function writtenCall(reply, { at, text }) {
  const blocks = [...reply.text.matchAll(/```(?:bash|sh)\s*\n(.*?)\n```/gs)];
  if (blocks.length !== 1) return [];
  const code = /^<returncode>(-?\d+)</.exec(text)?.[1];
  return shellCall(blocks[0][1], {
    at: reply.at,
    answeredAt: at,
    output: text.replace(/<returncode>.*|<warning>[^]*?<\/warning>|<\/?output\w*>/g, ''),
    failed: code ? code !== '0' : /^The last command .* timed out/s.test(text),
  });
}

/** Codex records each command that one of its scripts runs as an event. */
function executedCall({ at, format, value }) {
  const item = format === 'codex' ? value.payload?.item : undefined;
  if (item?.type !== 'CommandExecution') return undefined;
  return shellCall(asTyped(item.command), {
    at,
    answeredAt: at,
    output: item.aggregated_output ?? '',
    failed: item.status === 'failed' || Boolean(item.exit_code),
  });
}

/**
 * Returns each call as `{ at, answeredAt, name, args, command, output, failed }`. `labelled` has the ids of
 * calls that count as failed though the transcript does not say so.
 */
export function callsIn(lines, labelled = new Set()) {
  const calls = [];
  const [byId, processes] = [new Map(), new Map()];
  // Polling a running process is not a separate call: its output belongs to the command that started it.
  const starterOf = (call) => call.process ?? call;
  let script;

  function answer({ ids: [id], parts }, at) {
    const call = byId.get(id);
    if (!call) return;
    const output = textOf(parts);
    const header = headerOf(output);
    if (header) call.process = processes.get(`${parsed(call.input)?.session_id}`);
    const running = /session ID (\d+)$/m.exec(header)?.[1];
    if (running) processes.set(running, starterOf(call));
    call.answeredAt = at;
    starterOf(call).output += header ? output.slice(`${header}Output:\n`.length) : output;
    if (labelled.has(id)) starterOf(call).failed = true;
  }

  for (const [index, line] of lines.entries()) {
    const { at, format, value, parts, aborted } = line;
    if (line.isOutput) calls.push(...[writtenCall(lines[index - 1], line)].flat());
    for (const part of parts) {
      if (part.type === 'result') answer(part, at);
      if (part.type !== 'call') continue;
      const { id, name, input } = part;
      const call = { at, name, input, args: argumentsOf(input), command: commandIn(part) };
      byId.set(id, Object.assign(call, { output: '', failed: false }));
      if (!aborted) calls.push(call);
      script = name === 'exec' ? call : undefined;
    }
    const executed = executedCall(line);
    if (executed && script) {
      calls.push(executed);
      script.command = undefined;
    }
    for (const id of FAILED_IN[format]?.(value) ?? []) {
      if (byId.has(id)) starterOf(byId.get(id)).failed = true;
    }
  }
  return calls.filter(({ process }) => !process);
}

export const hasSucceeded = ({ answeredAt, failed }) => answeredAt !== undefined && !failed;

export const isEdit = ({ name, args }) =>
  /^(?:(?:multi|notebook)?_?edit|write|create|str_replace|apply_patch)(?:_?file)?$/i.test(name) ||
  (/editor|edit_tool/.test(name) && !args.some(({ value }) => value === 'view'));

/** Removes the bodies of here-documents from a command. */
export const withoutBodies = (command) =>
  command.replace(/<<-?\s*['"]?(\w+)['"]?(.*)\n(?:[^]*?\n)??\s*\1\b/g, '$2');
