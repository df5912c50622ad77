// A record is stored as one binary event: the header's length in four bytes, the header, and the payload. JSON events
// and metadata are not used, because the driver parses them, so they would not come back byte for byte.

import { randomUUID } from 'node:crypto';
import type { Position, RecordedEvent } from '@eventstore/db-client';
import type { NewRecord, RecordHead } from '../event-log.js';

const LENGTH_BYTES = 4;

export interface NewEvent {
  readonly id: string;
  readonly type: string;
  readonly contentType: string;
  readonly data: Uint8Array;
}

export interface StoredHead extends RecordHead {
  readonly id: string;
  readonly type: string;
  /** The record's place in `$all`. */
  readonly position: Position;
}

export interface StoredRecord extends StoredHead {
  readonly payload: Uint8Array;
}

export function jsonEvent(type: string, data: object): NewEvent {
  return {
    id: randomUUID(),
    type,
    contentType: 'application/json',
    data: Buffer.from(JSON.stringify(data)),
  };
}

export function toEvent({ id, type, header, payload }: NewRecord): NewEvent {
  const headerBytes = Buffer.byteLength(header);
  const data = Buffer.allocUnsafe(LENGTH_BYTES + headerBytes + payload.length);
  data.writeUInt32BE(headerBytes);
  data.write(header, LENGTH_BYTES);
  data.set(payload, LENGTH_BYTES + headerBytes);
  return { id, type, contentType: 'application/octet-stream', data };
}

/** Decodes an event. One that another program wrote gets an empty header, which is later reported as damage. */
export function toRecord({ revision, id, type, position, data }: RecordedEvent): StoredRecord {
  const bytes =
    data instanceof Uint8Array && data.length >= LENGTH_BYTES
      ? Buffer.from(data.buffer, data.byteOffset, data.length)
      : Buffer.alloc(LENGTH_BYTES);
  const end = LENGTH_BYTES + bytes.readUInt32BE();
  return {
    revision: Number(revision),
    id,
    type,
    position: position ?? { commit: 0n, prepare: 0n },
    header: bytes.toString('utf8', LENGTH_BYTES, end),
    payload: bytes.subarray(end),
  };
}

export function toHead(event: RecordedEvent): StoredHead {
  const { revision, id, type, position, header } = toRecord(event);
  return { revision, id, type, position, header };
}
