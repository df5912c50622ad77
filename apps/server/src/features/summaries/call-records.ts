// A tool's log may record how its calls ended in lines that no model is shown. Merges and contexts hold
// only what is shown, so those lines are found from the results that follow them.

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

/** The hidden lines since the result before this one, oldest first. */
function linesBefore({ entry, message }: PlacedMessage): Message[] {
  if (message.role !== 'tool' || !mayHoldRecords(message)) return [];
  const lines: Message[] = [];
  let earlier = entryBefore(originalOf(entry));
  for (; earlier?.messages.every(({ role }) => role !== 'tool'); earlier = entryBefore(earlier))
    for (const line of earlier.messages.toReversed())
      if (!isShown(line) && mayHoldRecords(line)) lines.push(line);
  return lines.reverse();
}

/** For each result among the messages, the records that came before it. */
export async function callRecords(
  reader: BodyReader,
  session: Session,
  messages: readonly PlacedMessage[],
): Promise<Map<PlacedMessage, CallRecord[]>> {
  const records = new Map<PlacedMessage, CallRecord[]>();
  const lines = messages.flatMap((result) => linesBefore(result).map((line) => ({ result, line })));
  for (const batch of batchesOf(lines, ({ line }) => [line.body])) {
    const bodies = await reader.load(
      session,
      batch.map(({ line }) => line.body),
    );
    for (const { result, line } of batch) {
      const fields = bodies.parsed(line.body);
      const record = isFields(fields) && findCodec(line.format)?.callRecordIn?.(fields);
      if (record && !records.get(result)?.push(record)) records.set(result, [record]);
    }
  }
  return records;
}
