// Each call with what came of it, from its result and from what the log records beside that.

import {
  processEndingsIn,
  SCRIPTS,
  type CallPart,
  type CallRecord,
  type CommandOutput,
  type ScriptOutput,
  type Scripts,
} from '#formats';
import type { SourceMessage } from '../summarizer.js';
import { commandOf, pollOf } from './calls.js';
import { outputOf, verdictOn } from './failures.js';
import { pairsIn, type Pair } from './pairs.js';
import { callsOfScript, keyOf, type Outcome } from './scripts.js';

export interface Exchange extends Outcome {
  /** The entry of the result or, for a call that got none, of the call. */
  entry: string;
  /** Absent when the call was made before these messages. */
  call: CallPart | undefined;
  isRunning?: boolean;
}

interface Answered extends Pair {
  readonly records: CallRecord[];
  /** What a script printed, including what later calls waited for. */
  script?: ScriptOutput;
}

const firstOf = <Value>(read: (scripts: Scripts) => Value | undefined): Value | undefined =>
  SCRIPTS.map(read).find((value) => value !== undefined);

/** What a later call fetches from a script that was still running belongs to that script. */
function withScriptsEnded(pairs: readonly Pair[]): Answered[] {
  const all = new Set<Answered>();
  const running = new Map<string, Answered>();
  for (const pair of pairs) {
    const { call, result } = pair;
    const script = result && firstOf((scripts) => scripts.outputIn(result.parts));
    const starter = call && running.get(firstOf((scripts) => scripts.awaitedBy(call)) ?? '');
    const answered = script && starter ? starter : { ...pair, records: [] };
    for (const record of result?.records ?? []) answered.records.push(record);
    answered.script = script && {
      ...script,
      printed: (answered.script?.printed ?? []).concat(script.printed),
    };
    answered.entry = pair.entry;
    all.delete(answered);
    all.add(answered);
    if (script?.running !== undefined) running.set(script.running, answered);
  }
  return [...all];
}

/** A script becomes the calls that it made, and a record completes the call that it is about. */
function withRecords(pairs: readonly Answered[]): Exchange[] {
  const direct = new Map<Answered, Exchange>();
  const byId = new Map<string, Exchange>();
  const scripted = new Map(
    pairs.map((pair) => [pair, firstOf((scripts) => pair.call && scripts.callsIn(pair.call))]),
  );
  for (const pair of pairs.filter((one) => !scripted.get(one))) {
    const { entry, call, result } = pair;
    const exchange = {
      entry,
      call,
      output: result && outputOf(result),
      isError: result?.isError,
      isRunning: result?.isRunning,
    };
    direct.set(pair, exchange);
    byId.set(call?.id ?? result?.ids[0] ?? '', exchange);
  }

  /** Commands that scripts started, and whose end may yet be recorded. */
  const unrecorded = new Map<string, Exchange>();
  /** Scripts that run side by side have their records before the first of their results. */
  let early: CallRecord[] = [];
  return pairs.flatMap((pair, at) => {
    const { entry, call, result, script } = pair;
    const calls = scripted.get(pair);
    const keys = new Set(calls?.map(keyOf));
    const upcoming = new Set(scripted.get(pairs[at + 1] ?? pair)?.map(keyOf));
    const records = early;
    early = [];
    for (const record of pair.records) {
      const key = keyOf(record.call);
      const about = byId.get(record.call.id) ?? (keys.has(key) ? undefined : unrecorded.get(key));
      if (about) complete(about, record);
      else (!keys.has(key) && upcoming.has(key) ? early : records).push(record);
      unrecorded.delete(key);
    }

    const own = direct.get(pair);
    if (own || !call || !calls)
      return [...records.map((record) => ({ entry, ...record })), ...(own ? [own] : [])];
    // A script that was refused, or that got no result, has no output of a script.
    const refusal = result && {
      printed: [],
      error: result.isError ? outputOf(result).text : undefined,
    };
    const whole =
      result && !script && !result.isError ? { printed: [outputOf(result)] } : (script ?? refusal);
    const exchanges = callsOfScript(call, calls, whole, records).map((outcome) => ({
      entry,
      ...outcome,
    }));
    for (const exchange of exchanges)
      if (
        !exchange.isRecorded &&
        exchange.output?.exitCode === undefined &&
        commandOf(exchange.call) !== ''
      )
        unrecorded.set(keyOf(exchange.call), exchange);
    return exchanges;
  });
}

function complete(exchange: Exchange, { call, output, isError }: CallRecord): void {
  exchange.call ??= call;
  exchange.isError ||= isError;
  if (output.exitCode === undefined || exchange.output?.exitCode !== undefined) return;
  // The process keeps its id, so that the calls which polled it are still taken for its own.
  exchange.output = { ...output, running: exchange.output?.running };
  exchange.isRunning = false;
  exchange.isRecorded = true;
}

/** With an exit code, it is the process that has failed, and not the call that looked in on it. */
function isRefused(output: CommandOutput, isError = false): boolean {
  const { failed, totals } = verdictOn(output, undefined);
  return output.exitCode === undefined && (isError || (failed && totals === undefined));
}

/** What later calls fetch from a process belongs to the call that started it. */
function withPollsJoined(exchanges: readonly Exchange[]): Exchange[] {
  // In the order of their last results, since that decides whether a failure was the last word.
  const all = new Set<Exchange>();
  const processes = new Map<string, Exchange>();
  for (const exchange of exchanges) {
    const { call, output } = exchange;
    const poll = call && pollOf(call);
    const starter = poll && processes.get(poll.process);
    if (!poll || !starter || !output || isRefused(output, exchange.isError)) {
      all.add(exchange);
      if (output?.running !== undefined) processes.set(output.running, exchange);
      continue;
    }
    if (poll.types) all.add({ ...exchange, output: { text: '', exitCode: 0 }, isError: false });
    const { exitCode } = output;
    const text = (starter.output?.text ?? '') + output.text;
    const hasEnded = exitCode !== undefined || output.hasEnded === true;
    if (!starter.isRecorded)
      starter.output = { text, exitCode, running: hasEnded ? undefined : poll.process };
    starter.entry = exchange.entry;
    all.delete(starter);
    all.add(starter);
  }
  return [...all];
}

export function exchangesIn(messages: readonly SourceMessage[]): Exchange[] {
  const notices = messages.flatMap(({ role, parts }) => (role === 'user' ? parts : []));
  const endings = new Map(
    notices
      .flatMap((part) => (part.type === 'text' ? processEndingsIn(part.text) : []))
      .map((ending) => [ending.process, ending]),
  );
  return withPollsJoined(withRecords(withScriptsEnded(pairsIn(messages)))).map((exchange) => {
    const { text, running, exitCode } = exchange.output ?? {};
    const ending = running !== undefined && exitCode === undefined && endings.get(running);
    if (!ending) return exchange;
    // What was fetched from the process says more than the notice does.
    return {
      ...exchange,
      isError: ending.isError,
      output: { ...ending.output, ...(text && { text }) },
    };
  });
}
