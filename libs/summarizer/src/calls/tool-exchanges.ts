import {
  commandOutputOf,
  resultsIn,
  textOf,
  WaitingCalls,
  type CallPart,
  type CommandOutput,
  type ResultPart,
} from '#formats';
import { pollOf } from './calls.js';
import { looksFailed } from './failures.js';
import type { SourceMessage } from '../summarizer.js';

export interface ToolExchange {
  /** The entry of the result or, for a call that got none, of the call. */
  entry: string;
  /** Absent when the call was made before these messages. */
  readonly call: CallPart | undefined;
  output: string | undefined;
  failed: boolean;
  /** It started a process, which no result shows to have ended. */
  isRunning: boolean;
}

interface Pair {
  entry: string;
  readonly call: CallPart | undefined;
  readonly aborted?: boolean;
  result?: ResultPart;
}

/** Ids repeat in real runs, so a result goes to the nearest call with its id. */
function pairsIn(messages: readonly SourceMessage[]): Pair[] {
  // A set keeps its order, so a pair that gets a later result can move to the end.
  const pairs = new Set<Pair>();
  const open = new Map<string, Pair[]>();
  // A result without an id can only answer a call of the last reply.
  let ofLastReply = new WaitingCalls<Pair>();

  function answer(entry: string, result: ResultPart): void {
    const inLastReply = ofLastReply.answer(result);
    const answered =
      result.tool === undefined
        ? result.ids.flatMap((id) => open.get(id)?.shift() ?? [])
        : inLastReply;
    for (const pair of answered) {
      if (pair.result) pairs.delete(pair);
      pairs.add(Object.assign(pair, { entry, result }));
      if (result.isRunning && pair.call) open.get(pair.call.id)?.push(pair);
    }
    if (answered.length === 0) pairs.add({ entry, call: undefined, result });
  }

  for (const { entry, role, parts, aborted } of messages) {
    if (role !== 'assistant') {
      for (const result of resultsIn(parts)) answer(entry, result);
      continue;
    }
    ofLastReply = new WaitingCalls();
    for (const part of parts) if (part.type === 'call') open.delete(part.id);
    for (const part of parts) {
      if (part.type === 'result') answer(entry, part);
      if (part.type !== 'call') continue;
      const pair = { entry, call: part, aborted };
      if (!part.needsNoResult) pairs.add(pair);
      ofLastReply.add(part, pair);
      if (!open.get(part.id)?.push(pair)) open.set(part.id, [pair]);
    }
  }
  // The calls of an aborted reply were never run, though a harness may answer them with an error.
  return [...pairs].filter(({ aborted, result }) => !aborted || result?.isError === false);
}

function outcomeOf(
  output: CommandOutput,
  call: CallPart | undefined,
  { isError = false, isRunning }: Partial<ResultPart>,
): Omit<ToolExchange, 'entry' | 'call'> {
  return {
    output: output.exitCode ? `Exit code ${output.exitCode}\n${output.text}` : output.text,
    failed: isError || (!isRunning && looksFailed(output, call)),
    isRunning: isRunning ?? output.running !== undefined,
  };
}

/** Each call with its result. What later calls fetch from a process belongs to the call that started it. */
export function toolExchanges(messages: readonly SourceMessage[]): ToolExchange[] {
  // In the order of their last results, since that decides whether a failure was the last word.
  const answers = new Map<Pair, CommandOutput | undefined>();
  const processes = new Map<string, Pair>();

  for (const pair of pairsIn(messages)) {
    const output = pair.result && commandOutputOf(textOf(pair.result.parts));
    const poll = pair.call && pollOf(pair.call);
    const starter = poll && processes.get(poll.process);
    // With an exit code, it is the process that has failed, and not the call that looked in on it.
    const isRefused = (own: CommandOutput): boolean =>
      own.exitCode === undefined && (pair.result?.isError === true || looksFailed(own, undefined));
    if (!poll || !starter || !output || isRefused(output)) {
      answers.set(pair, output);
      if (output?.running !== undefined) processes.set(output.running, pair);
      continue;
    }
    if (poll.types) answers.set(pair, { text: output.text, exitCode: 0 });
    const { exitCode } = output;
    const text = (answers.get(starter)?.text ?? '') + output.text;
    answers.delete(starter);
    answers.set(starter, {
      text,
      exitCode,
      running: exitCode === undefined ? poll.process : undefined,
    });
    starter.entry = pair.entry;
  }
  return Array.from(answers, ([{ entry, call, result }, output]) => ({
    entry,
    call,
    ...(output
      ? outcomeOf(output, call, result ?? {})
      : { output, failed: false, isRunning: false }),
  }));
}
