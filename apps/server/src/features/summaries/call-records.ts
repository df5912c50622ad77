// An agent's transcript file may record how its tool calls ended, in lines that no model is sent. Merges and contexts leave
// those lines out, so they are found by walking back from each tool result.

import {
  entryBefore,
  isShown,
  originalOf,
  type Message,
  type PlacedMessage,
  type Session,
} from '#domain';
import { findCodec, isFields, type CallRecord } from '#formats';
import { batchesOf, type BodyReader } from '#session-store';

const mayHoldRecords = ({ format }: Message): boolean =>
  findCodec(format)?.callRecordIn !== undefined;

/** Returns the transcript lines that no model is sent between the previous tool result and this one, oldest first. */
function linesBefore({ entry, message }: PlacedMessage): Message[] {
  if (message.role !== 'tool' || !mayHoldRecords(message)) return [];
  const lines: Message[] = [];
  let earlier = entryBefore(originalOf(entry));
  for (; earlier?.messages.every(({ role }) => role !== 'tool'); earlier = entryBefore(earlier))
    for (const line of earlier.messages.toReversed())
      if (!isShown(line) && mayHoldRecords(line)) lines.push(line);
  return lines.reverse();
}

/** Maps each tool result to the records of how tool calls ended that come just before it in the agent's transcript file. */
export async function callRecords(
  reader: BodyReader,
  session: Session,
  messages: readonly PlacedMessage[],
): Promise<Map<PlacedMessage, CallRecord[]>> {
  const records = new Map<PlacedMessage, CallRecord[]>();
  const lines = messages.flatMap((result) => linesBefore(result).map((line) => ({ result, line })));
  for (const batch of batchesOf(lines, ({ line }) => [line.body])) {
    const refs = batch.map(({ line }) => line.body);
    const bodies = await reader.load(session, refs);
    for (const { result, line } of batch) {
      const fields = bodies.parsed(line.body);
      const record = isFields(fields) && findCodec(line.format)?.callRecordIn?.(fields);
      if (record && !records.get(result)?.push(record)) records.set(result, [record]);
    }
  }
  return records;
}
