// Works out the outcome of each tool call made by a script, such as one run by Codex's `exec` tool.

import type { CallPart, CallRecord, CommandOutput, ScriptedCall, ScriptOutput } from '#formats';
import { addToGroup } from '../collections.js';
import { commandOf } from './arguments.js';

export interface Outcome {
  /** The call's output. Undefined if the call never got a result. */
  output: CommandOutput | undefined;
  /** The error flag on the tool's result, if the message format has one. */
  isError?: boolean;
  /** Set when the output is complete, because it comes from the metadata in which the agent recorded the command. */
  isRecorded?: boolean;
  isRunning?: boolean;
}

type MadeCall = Outcome & { call: CallPart };

const asCall = ({ name, input = '' }: ScriptedCall): CallPart => ({
  type: 'call',
  id: '',
  name,
  input,
});

/** The key that matches a call in a script with the agent's record of running it: the shell command, or the tool's name. */
export const keyOf = (call: ScriptedCall): string => commandOf(asCall(call)).trim() || call.name;

const hasStatus = ({ exitCode, running }: CommandOutput): boolean =>
  exitCode !== undefined || running !== undefined;

const joined = (outputs: readonly CommandOutput[]): CommandOutput => ({
  text: outputs.map(({ text }) => text).join('\n'),
  exitCode: outputs.find(({ exitCode }) => exitCode)?.exitCode ?? outputs.at(-1)?.exitCode,
  running: outputs.at(-1)?.running,
});

/** Divides a script's printed output among the tool calls that it made, for those calls that have no output yet. */
function assignOutputs(made: readonly MadeCall[], printed: readonly CommandOutput[]): MadeCall[] {
  const commands = made.filter(({ call }) => commandOf(call) !== '' || call.name === 'write_stdin');
  const withStatus = printed.filter(hasStatus);
  const [calls, outputs] =
    withStatus.length === commands.length && withStatus.length > 0
      ? [commands, withStatus]
      : [printed.length === made.length ? made : commands, printed];
  const open = (commands.length > 0 ? commands : made).filter(({ output }) => !output);
  const [first] = open;
  const dropped = new Set<MadeCall>();
  if (calls.length === outputs.length) calls.forEach((one, at) => (one.output ??= outputs[at]));
  else if (first && commands.some(({ isRecorded }) => isRecorded)) {
    // This transcript records every command that runs, so drop the commands without a record: the script skipped them.
    for (const one of open) if (commandOf(one.call) !== '') dropped.add(one);
  } else if (first) {
    first.output = joined(printed);
    // There is no way to know which command printed what, so they are reported as one call.
    const lines = open.map(({ call }) => commandOf(call));
    if (lines.length > 1 && !lines.includes('')) {
      first.call = { ...first.call, input: JSON.stringify({ command: lines.join('\n') }) };
      for (const one of open.slice(1)) dropped.add(one);
    }
  }
  return made
    .filter((one) => !dropped.has(one))
    .map((one) => ({ ...one, output: one.output ?? { text: '' } }));
}

/** Finds the index of the call that threw: the one named in the error, or else the first with no record or output. */
function indexOfError(made: readonly MadeCall[], { printed, error = '' }: ScriptOutput): number {
  const start = error.slice(0, 400);
  const named = made.findIndex(({ call, isRecorded }) => !isRecorded && start.includes(call.name));
  const afterRecords = made.findLastIndex(({ isRecorded }) => isRecorded) + 1;
  return named >= afterRecords
    ? named
    : Math.max(afterRecords, Math.min(printed.length, made.length));
}

/** Returns the calls that a script made, with their outcomes. `output` is undefined if the script got no result. */
export function callsOfScript(
  script: CallPart,
  calls: readonly ScriptedCall[],
  output: ScriptOutput | undefined,
  records: readonly CallRecord[],
): MadeCall[] {
  const waiting = new Map<string, CallRecord[]>();
  for (const record of records.toReversed()) addToGroup(waiting, keyOf(record.call), record);
  const others = new Set(records);
  const made = calls.flatMap((call): MadeCall[] => {
    const record = waiting.get(keyOf(call))?.pop();
    if (!record) return call.input === undefined ? [] : [{ call: asCall(call), output: undefined }];
    others.delete(record);
    return [{ ...record, isRecorded: true }];
  });
  for (const record of others) made.push({ ...record, isRecorded: true });
  // If the script computes its calls' arguments and no record shows them, report the whole script as one call.
  const isOpaque = records.length === 0 && calls.some(({ input }) => input === undefined);
  if (isOpaque || made.length === 0) made.push({ call: script, output: undefined });
  if (!output) return made;

  const { printed, error, running } = output;
  if (error === undefined) {
    if (running === undefined) return assignOutputs(made, printed);
    return made.map((one) =>
      one.output ? one : { ...one, output: { text: joined(printed).text }, isRunning: true },
    );
  }
  const at = indexOfError(made, output);
  const text =
    made.length === 1 && at === 0 ? [...printed.map((one) => one.text), error].join('\n') : error;
  const thrower = made[at]?.call ?? script;
  return [
    ...assignOutputs(made.slice(0, at), printed),
    { call: thrower, output: { text }, isError: true },
  ];
}
