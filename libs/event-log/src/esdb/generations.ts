// EventStoreDB cannot change a record. To overwrite one, its stream is copied to a new "generation", which is another
// stream of EventStoreDB. The old generation then gets a last record, the "seal", that names the new one, and is
// truncated. This file has the stored forms, which must stay compatible: see docs/storage-format.md.

import { randomUUID } from 'node:crypto';
import type { NewRecord } from '../event-log.js';
import type { StoredHead, StoredRecord } from './records.js';

export interface Generation {
  /** Unique among the generations of a stream, and higher than that of the generation that it was copied from. */
  readonly number: number;
  /** The revision, in the log's stream, of the generation's first record. */
  readonly base: number;
}

/** The generation that every stream starts with. It has the stream's own name. */
export const FIRST_GENERATION: Generation = { number: 0, base: 0 };

/** The types of the records that belong to this mechanism start with this prefix. */
const INTERNAL = 'anabranch.';
const SEAL = `${INTERNAL}Seal`;
const COPY = `${INTERNAL}Copy.`;

export const isInternal = ({ type }: { type: string }): boolean => type.startsWith(INTERNAL);

export const isSeal = ({ type }: StoredHead): boolean => type === SEAL;

export const internalRecord = (type: string, header: string): NewRecord => ({
  id: randomUUID(),
  type: INTERNAL + type,
  header,
  payload: new Uint8Array(),
});

/** The name starts with the stream's, so that a subscription to a prefix covers all generations. */
export const nameOf = (stream: string, { number, base }: Generation): string =>
  number === 0 ? stream : `${stream}~${number}~${base}`;

export function parseName(name: string): { stream: string; generation: Generation } {
  const [, stream, number, base] = /^(.*)~(\d+)~(\d+)$/.exec(name) ?? [];
  if (stream === undefined) return { stream: name, generation: FIRST_GENERATION };
  return { stream, generation: { number: Number(number), base: Number(base) } };
}

/**
 * Makes a seal. Its header has the form of a session's event of a version that no release reads, so a release that
 * knows nothing of generations refuses the session.
 */
export const sealOf = (revision: number, next: Generation): NewRecord =>
  internalRecord('Seal', `{"hash":""}\n${JSON.stringify({ v: 1e6, revision, type: SEAL, next })}`);

export const generationAfter = ({ header }: StoredHead): Generation =>
  (JSON.parse(header.slice(header.indexOf('\n') + 1)) as { next: Generation }).next;

/** Makes a record's copy. A line before its header keeps the original's position, which is its place in the feed. */
export const copyOf = ({ id, type, position, header, payload }: StoredRecord): NewRecord => ({
  id,
  type: COPY + type,
  header: `${position.commit}:${position.prepare}\n${header}`,
  payload,
});

/** Returns a generation's record with its revision in the log's stream. For a copy, the other fields are the original's. */
export function asInLog<Stored extends StoredHead>(record: Stored, { base }: Generation): Stored {
  const revision = base + record.revision;
  if (!record.type.startsWith(COPY)) return base === 0 ? record : { ...record, revision };
  const lineEnd = record.header.indexOf('\n');
  const [commit = 0n, prepare = 0n] = record.header.slice(0, lineEnd).split(':').map(BigInt);
  return {
    ...record,
    revision,
    type: record.type.slice(COPY.length),
    position: { commit, prepare },
    header: record.header.slice(lineEnd + 1),
  };
}
