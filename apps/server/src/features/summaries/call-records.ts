// An agent's transcript file may record how its tool calls ended, in lines that no model is sent. Merges and contexts leave
// those lines out, so they are found by walking back from each tool result.

import {
  entryBefore,
  isShown,
  originalOf,
  type Message,
  type PlacedMessage,
  type Session,
  type Steps,
} from '#domain';
import { findCodec, isFields, type CallRecord } from '#formats';
import { batchesOf, paced, runSteps, type BodyReader } from '#session-store';
import { parsedIfSmall, type ReadingBudget } from './reading-budget.js';

const mayHoldRecords = ({ format }: Message): boolean =>
  findCodec(format)?.callRecordIn !== undefined;

/** The most entries that are searched before one result. */
const MOST_ENTRIES = 20_000;

/** Returns the transcript lines that no model is sent between the previous tool result and this one, oldest first. */
function* linesBefore({ entry, message }: PlacedMessage): Steps<Message[]> {
  if (message.role !== 'tool' || !mayHoldRecords(message)) return [];
  const lines: Message[] = [];
  let earlier = entryBefore(originalOf(entry));
  for (let count = 0; earlier && count < MOST_ENTRIES; count++, earlier = entryBefore(earlier)) {
    if (earlier.messages.some(({ role }) => role === 'tool')) break;
    for (const line of earlier.messages.toReversed())
      if (!isShown(line) && mayHoldRecords(line)) lines.push(line);
    yield;
  }
  return lines.reverse();
}

/** Maps each tool result to the records of how tool calls ended that come just before it in the agent's transcript file. */
export async function callRecords(
  reader: BodyReader,
  session: Session,
  messages: readonly PlacedMessage[],
  budget: ReadingBudget,
): Promise<Map<PlacedMessage, CallRecord[]>> {
  const records = new Map<PlacedMessage, CallRecord[]>();
  const lines: { result: PlacedMessage; line: Message }[] = [];
  for (const result of messages) {
    if (lines.length >= MOST_ENTRIES) break;
    for (const line of await runSteps(linesBefore(result))) lines.push({ result, line });
  }
  for await (const batch of paced(batchesOf(lines, ({ line }) => [line.body]))) {
    if (budget.share >= 1) break;
    const refs = batch.map(({ line }) => line.body);
    const bodies = await reader.load(session, refs);
    for (const { result, line } of batch) {
      budget.countRead(0, line.body.bytes);
      const fields = parsedIfSmall(bodies.text(line.body));
      const found = isFields(fields) && findCodec(line.format)?.callRecordIn?.(fields);
      const record = found && budget.keep(found);
      if (record && !records.get(result)?.push(record)) records.set(result, [record]);
    }
  }
  return records;
}
