// A "stub" is as much of a session as its deletion needs: whether it exists, the key's earlier deletions, and where
// its stream ends. Making one replays no history, so a session can be deleted however large or damaged it is.

import {
  evolveCommit,
  isoTime,
  revisionOf,
  stampOf,
  withReceipt,
  type KeyedRequest,
  type SessionEvent,
} from '#domain';
import { LogError, type RecordHead } from '#event-log';
import { FILLER, NO_HASH, type Envelope } from '../records/envelope.js';
import type { RecordReader } from '../records/record-reader.js';
import { sessionStream } from '../records/streams.js';
import type { Head } from '../snapshots/head.js';

/** Finds a record's hash without parsing its header, which may be damaged. */
const HASH = /^\{"hash":"(\w*)"/;

/** Stands in for a session's first event when that is damaged. The records after it show that the session exists. */
const creationOf = (key: string, revision: number): SessionEvent => ({
  type: 'SessionCreated',
  revision,
  time: isoTime(0),
  actor: { id: '', verified: false },
  data: { key, format: '' },
});

function eventIfReadable(reader: RecordReader, record: RecordHead): Promise<Envelope | undefined> {
  return reader.decode(record).then(
    ({ event }) => event,
    (error: unknown) => {
      if (error instanceof LogError) throw error;
      return undefined;
    },
  );
}

/** Brings a head or an earlier stub up to date. It also notes whether the idempotency key of `request` has been used. */
export async function stubAfter(
  reader: RecordReader,
  known: Head,
  request?: KeyedRequest,
): Promise<Head> {
  let { session } = known;
  let last: RecordHead | undefined;
  const keyText = request && `"request":{"key":${JSON.stringify(request.key)}`;

  for await (const page of reader.pages(sessionStream(session.key), revisionOf(session) + 1)) {
    for (const record of page) {
      const { header } = record;
      if (header === FILLER) continue;
      last = record;
      const mayMatter =
        !session.details || header.includes('"previous":') || (keyText && header.includes(keyText));
      const event = mayMatter ? await eventIfReadable(reader, record) : undefined;
      if (event?.type === 'SessionCreated' || event?.type === 'SessionDeleted') {
        session = evolveCommit(session, [event], event.request);
      } else if (!session.details) {
        session = evolveCommit(session, [creationOf(session.key, record.revision)]);
      } else if (request && event?.request?.key === request.key) {
        // The event's data is left out, because it names branches and jobs that a stub lacks.
        const events = [{ ...event, data: {} } as Envelope];
        session = withReceipt(
          { session: { ...session, last: stampOf(event) }, events },
          event.request,
        );
      }
    }
  }
  if (!last) return known;
  const stamp = (await eventIfReadable(reader, last)) ?? session.last;
  return {
    ...known,
    session: { ...session, last: stamp && { ...stampOf(stamp), revision: last.revision } },
    hash: HASH.exec(last.header)?.[1] ?? NO_HASH,
    isStub: true,
  };
}
