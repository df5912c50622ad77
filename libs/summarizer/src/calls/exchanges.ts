// Pairs each tool call with its final outcome. That comes from its result, from later calls that poll its process, or
// from the metadata in which an agent such as Codex records each command that it ran.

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
import { commandOf, pollOf } from './arguments.js';
import { outputOf, verdictOn } from './failures.js';
import { pairsIn, type Pair } from './pairs.js';
import { callsOfScript, keyOf, type Outcome } from './scripts.js';

export interface Exchange extends Outcome {
  /** The id of the entry that has the call's result, or of the entry with the call itself if there is no result. */
  entry: string;
  /** Undefined when the call was made before the messages that are being summarised. */
  call: CallPart | undefined;
}

interface RecordedPair extends Pair {
  readonly records: CallRecord[];
  /** Set when the call ran code that calls other tools, as Codex's `exec` does: everything that the code printed. */
  script?: ScriptOutput;
}

const firstOf = <Value>(read: (scripts: Scripts) => Value | undefined): Value | undefined =>
  SCRIPTS.map(read).find((value) => value !== undefined);

/** Gives a call that started a long-running script the output that later `wait` calls fetched, and drops those calls. */
function joinScriptWaits(pairs: readonly Pair[]): RecordedPair[] {
  const all = new Set<RecordedPair>();
  const running = new Map<string, RecordedPair>();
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

/** Replaces each call that ran a script with the tool calls in the script, adding outcomes from the transcript's metadata. */
function applyRecords(pairs: readonly RecordedPair[]): Exchange[] {
  const direct = new Map<RecordedPair, Exchange>();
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

  /** Shell commands that earlier scripts started, and whose exit code the transcript has not shown yet. */
  const unrecorded = new Map<string, Exchange>();
  /** Command records to keep for the next script. When scripts run in parallel, all records come with the first result. */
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
      const target = byId.get(record.call.id) ?? (keys.has(key) ? undefined : unrecorded.get(key));
      if (target) applyRecord(target, record);
      else (!keys.has(key) && upcoming.has(key) ? early : records).push(record);
      unrecorded.delete(key);
    }

    const own = direct.get(pair);
    if (own || !call || !calls)
      return [...records.map((record) => ({ entry, ...record })), ...(own ? [own] : [])];
    // A script that was refused never ran, so its result is only an error message.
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
    for (const exchange of exchanges) {
      const isOpen = !exchange.isRecorded && exchange.output?.exitCode === undefined;
      if (isOpen && commandOf(exchange.call) !== '') unrecorded.set(keyOf(exchange.call), exchange);
    }
    return exchanges;
  });
}

function applyRecord(exchange: Exchange, { call, output, isError }: CallRecord): void {
  exchange.call ??= call;
  exchange.isError ||= isError;
  if (output.exitCode === undefined || exchange.output?.exitCode !== undefined) return;
  // Keep the id of the process, so that the calls that polled it are still matched with this call.
  exchange.output = { ...output, running: exchange.output?.running };
  exchange.isRunning = false;
  exchange.isRecorded = true;
}

/** Whether a call that polls a background process itself failed, as opposed to reporting that the process failed. */
function pollFailed(output: CommandOutput, isError = false): boolean {
  const { failed, totals } = verdictOn(output, undefined);
  return output.exitCode === undefined && (isError || (failed && totals === undefined));
}

/** Moves the output that later calls poll from a background process to the call that started the process. */
function joinPolls(exchanges: readonly Exchange[]): Exchange[] {
  // Calls are ordered by their last result, because that order decides whether a failure was fixed later.
  const all = new Set<Exchange>();
  const processes = new Map<string, Exchange>();
  for (const exchange of exchanges) {
    const { call, output } = exchange;
    const poll = call && pollOf(call);
    const starter = poll && processes.get(poll.process);
    if (!poll || !starter || !output || pollFailed(output, exchange.isError)) {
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
  return joinPolls(applyRecords(joinScriptWaits(pairsIn(messages)))).map((exchange) => {
    const { text, running, exitCode } = exchange.output ?? {};
    const ending = running !== undefined && exitCode === undefined && endings.get(running);
    if (!ending) return exchange;
    // The agent was notified that the process ended. Use the notice's status, but prefer the fuller output from polling.
    return {
      ...exchange,
      isError: ending.isError,
      output: { ...ending.output, ...(text && { text }) },
    };
  });
}
