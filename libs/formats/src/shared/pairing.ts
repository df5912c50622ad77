import { CallQueue } from '#domain';
import type { CallPart, Part, ResultPart } from '../core/view.js';

/** The calls of one reply that have no result yet. */
export class WaitingCalls<Call> {
  private readonly queue = new CallQueue<Call>();

  add(part: CallPart, call: Call): void {
    this.queue.add(part, call);
  }

  /** Removes and returns the calls that the result answers. */
  answer({ ids, tool }: ResultPart): Call[] {
    const calls =
      tool === undefined ? ids.map((id) => this.queue.takeById(id)) : [this.queue.takeByTool(tool)];
    return calls.filter((call) => call !== undefined);
  }
}

/** Returns the results among `parts` in the order in which to pair them with calls: those with ids first. */
export function resultsIn(parts: readonly Part[]): ResultPart[] {
  const results = parts.filter((part) => part.type === 'result');
  return results.sort((a, b) => Number(a.tool !== undefined) - Number(b.tool !== undefined));
}
