import type { RecordEdit } from './event-log.js';

/** Returns a record with an edit applied. The parts of a range that lie outside the payload are ignored. */
export function edited<Record extends { header: string; payload: Uint8Array }>(
  record: Record,
  { header = record.header, zeroed = [] }: Partial<RecordEdit> = {},
): Record {
  const payload = zeroed.length > 0 ? new Uint8Array(record.payload) : record.payload;
  for (const { offset, bytes } of zeroed) payload.fill(0, offset, offset + bytes);
  return { ...record, header, payload };
}
