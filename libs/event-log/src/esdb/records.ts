// A record is one binary event: the header's length in four bytes, the header, the payload. The
// driver parses JSON data and all metadata, and neither would come back byte for byte.

import type { EventData, RecordedEvent } from '@eventstore/db-client';
import type { NewRecord, RecordHead, StoredRecord } from '../event-log.js';

const LENGTH_BYTES = 4;

export function toEvent({ id, type, header, payload }: NewRecord): EventData {
  const headerBytes = Buffer.byteLength(header);
  const data = Buffer.allocUnsafe(LENGTH_BYTES + headerBytes + payload.length);
  data.writeUInt32BE(headerBytes);
  data.write(header, LENGTH_BYTES);
  data.set(payload, LENGTH_BYTES + headerBytes);
  return { id, type, contentType: 'application/octet-stream', data, metadata: undefined };
}

/** An event that something else wrote gets an empty header, which its reader reports as damage. */
export function toRecord({ revision, data }: RecordedEvent): StoredRecord {
  const bytes =
    data instanceof Uint8Array && data.length >= LENGTH_BYTES
      ? Buffer.from(data.buffer, data.byteOffset, data.length)
      : Buffer.alloc(LENGTH_BYTES);
  const end = LENGTH_BYTES + bytes.readUInt32BE();
  return {
    revision: Number(revision),
    header: bytes.toString('utf8', LENGTH_BYTES, end),
    payload: bytes.subarray(end),
  };
}

export function toHead(event: RecordedEvent): RecordHead {
  const { revision, header } = toRecord(event);
  return { revision, header };
}
