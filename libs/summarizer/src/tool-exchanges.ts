import { textOf, type CallPart } from '#formats';
import type { SourceMessage } from './summarizer.js';

export interface ToolExchange {
  /** The entry of the result or, for a call that got none, of the call. */
  entry: string;
  /** Absent when the call was made before these messages. */
  readonly call: CallPart | undefined;
  output: string | undefined;
  failed: boolean;
}

const STARTS_AS_AN_ERROR = /^\s*(\w*(error|exception)\b|traceback \(|fatal\b|panic\b|fail(ed)?\b)/i;
const NON_ZERO_EXIT = /\bexit(ed)?( with)?[ _](code|status)["':= ]{1,4}-?[1-9]/i;

/** Each call with its result. Ids repeat in real runs, so a result goes to the nearest open call. */
export function toolExchanges(messages: readonly SourceMessage[]): ToolExchange[] {
  const exchanges: ToolExchange[] = [];
  const open = new Map<string, ToolExchange[]>();

  for (const { entry, role, parts } of messages) {
    if (role === 'assistant') open.clear();
    for (const part of parts) {
      if (part.type === 'call') {
        const exchange = { entry, call: part, output: undefined, failed: false };
        exchanges.push(exchange);
        open.set(part.id, [...(open.get(part.id) ?? []), exchange]);
      } else if (part.type === 'result') {
        const output = textOf(part.parts);
        const failed =
          part.isError || STARTS_AS_AN_ERROR.test(output) || NON_ZERO_EXIT.test(output);
        const answered = part.ids.flatMap((id) => open.get(id)?.shift() ?? []);
        for (const exchange of answered) Object.assign(exchange, { entry, output, failed });
        if (answered.length === 0) exchanges.push({ entry, call: undefined, output, failed });
      }
    }
  }
  return exchanges;
}
