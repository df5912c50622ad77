import { textOf, type CallPart } from '#formats';
import { looksFailed } from './failures.js';
import type { SourceMessage } from './summarizer.js';

export interface ToolExchange {
  /** The entry of the result or, for a call that got none, of the call. */
  entry: string;
  /** Absent when the call was made before these messages. */
  readonly call: CallPart | undefined;
  output: string | undefined;
  failed: boolean;
}

/** Each call with its result. Ids repeat in real runs, so a result goes to the nearest call with its id. */
export function toolExchanges(messages: readonly SourceMessage[]): ToolExchange[] {
  const exchanges: ToolExchange[] = [];
  const open = new Map<string, ToolExchange[]>();

  for (const { entry, parts } of messages) {
    for (const part of parts) if (part.type === 'call') open.delete(part.id);
    for (const part of parts) {
      if (part.type === 'call') {
        const exchange = { entry, call: part, output: undefined, failed: false };
        exchanges.push(exchange);
        if (!open.get(part.id)?.push(exchange)) open.set(part.id, [exchange]);
      } else if (part.type === 'result') {
        const output = textOf(part.parts);
        const failed = part.isError || looksFailed(output);
        const answered = part.ids.flatMap((id) => open.get(id)?.shift() ?? []);
        for (const exchange of answered) Object.assign(exchange, { entry, output, failed });
        if (answered.length === 0) exchanges.push({ entry, call: undefined, output, failed });
      }
    }
  }
  return exchanges;
}
