import { locateBodies, Problem } from '#domain';
import type { RecordHead } from '#event-log';
import { MissingData } from './chunks.js';
import { chainHash, NO_HASH, readEnvelope, sha256 } from './envelope.js';
import type { EventReader } from './event-reader.js';

export type Verification =
  | { readonly ok: true; readonly revision: number; readonly hash: string }
  | { readonly ok: false; readonly revision: number; readonly problem: string };

type Finding = { hash: string } | { problem: string };

/** Reads a stream from the store itself, and checks every hash and every body's digest. */
export async function verifyStream(
  reader: EventReader,
  stream: string,
): Promise<Verification | undefined> {
  let verdict: Verification | undefined;
  for await (const page of reader.pages(stream, 0)) {
    for (const record of page) {
      const finding = await check(reader, stream, record, verdict).catch((error: unknown) => {
        if (error instanceof MissingData) return { problem: 'some of its bytes are missing' };
        if (error instanceof Problem) return { problem: 'it cannot be read' };
        throw error;
      });
      if (!finding) continue;
      const { revision } = record;
      verdict =
        'hash' in finding
          ? { ok: true, revision, ...finding }
          : { ok: false, revision, ...finding };
    }
  }
  return verdict;
}

/** Nothing after a fault is looked at, except a deletion, which leaves the fault behind it. */
async function check(
  reader: EventReader,
  stream: string,
  record: RecordHead,
  before: Verification | undefined,
): Promise<Finding | undefined> {
  const afterFault = before?.ok === false;
  const read = reader.envelopeText(record);
  const found = afterFault ? await read.catch(() => undefined) : await read;
  if (!found || (afterFault && found.frame.previous === undefined)) return undefined;

  const { frame, text } = found;
  const follows = record.revision === (before?.revision ?? -1) + 1;
  if (!follows && frame.previous === undefined)
    return { problem: 'the event before it is missing' };
  const previous = follows && before?.ok ? before.hash : (frame.previous ?? NO_HASH);
  if (chainHash(previous, text) !== frame.hash) return { problem: 'its hash does not match' };

  const event = readEnvelope(text);
  if (frame.previous !== undefined && event.type !== 'SessionDeleted') {
    return { problem: 'it restarts the chain without being a deletion' };
  }
  const digests = event.bodies ?? [];
  const locate = locateBodies(event);
  const bodies = await reader.bodies(
    stream,
    digests.map((_, index) => locate(index)),
  );
  const changed = bodies.findIndex((body, index) => sha256(body) !== digests[index]?.sha256);
  return changed === -1
    ? { hash: frame.hash }
    : { problem: `its body ${changed} does not match its digest` };
}
