import { resultsIn, WaitingCalls, withHostedCall, type CallPart, type ResultPart } from '#formats';
import { addToGroup } from '../collections.js';
import type { SourceMessage } from '../summarizer.js';

export interface Pair {
  entry: string;
  readonly call: CallPart | undefined;
  readonly aborted?: boolean;
  result?: ResultPart;
}

/** Pairs tool results with their calls. Some transcripts reuse call ids, so a result goes to the latest call with its id. */
export function pairsIn(messages: readonly SourceMessage[]): Pair[] {
  // A Set keeps insertion order, so a pair that gets another result can be moved to the end.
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
    for (const part of parts.flatMap(withHostedCall)) {
      if (part.type === 'result') answer(entry, part);
      if (part.type !== 'call') continue;
      const pair = { entry, call: part, aborted };
      if (!part.needsNoResult) pairs.add(pair);
      ofLastReply.add(part, pair);
      addToGroup(open, part.id, pair);
    }
  }
  // Drop the calls of interrupted replies. They never ran, although the agent's runtime may give them an error result.
  return [...pairs].filter(({ aborted, result }) => !aborted || result?.isError === false);
}
