import { locateBodies, Problem, SLICE, type BodyRef } from '#domain';
import { LogError, type RecordHead } from '#event-log';
import { batchesOf } from '../records/batches.js';
import { MissingData } from '../records/chunks.js';
import { chainHash, NO_HASH, readEnvelope, sha256, type Envelope } from '../records/envelope.js';
import { letOthersRun, paced } from '../records/pacing.js';
import type { RecordReader } from '../records/record-reader.js';

export type Verification =
  | { readonly ok: true; readonly revision: number; readonly hash: string }
  | { readonly ok: false; readonly revision: number; readonly problem: string };

type Finding = { hash: string; isPartial?: true } | { problem: string };

/** Reads a stream from the store itself, and checks every hash and every body's digest. */
export async function verifyStream(
  reader: RecordReader,
  stream: string,
): Promise<Verification | undefined> {
  let verdict: Verification | undefined;
  let isPartial = false;
  for await (const page of reader.pages(stream, 0)) {
    let known = new Map<RecordHead, string[] | undefined>();
    for (const [at, record] of page.entries()) {
      await letOthersRun();
      if (!known.has(record)) known = await digestsAhead(reader, stream, page.slice(at));
      const digestsOf = async (event: Envelope): Promise<string[]> =>
        known.get(record) ?? digestsAt(reader, stream, refsIn(event));
      const finding = await check(reader, record, verdict, digestsOf).catch((error: unknown) => {
        if (error instanceof MissingData) return { problem: 'some of its bytes are missing' };
        if (error instanceof Problem) return { problem: 'it cannot be read' };
        throw error;
      });
      if (!finding) continue;
      const { revision } = record;
      isPartial = 'isPartial' in finding && finding.isPartial === true;
      verdict =
        'hash' in finding
          ? { ok: true, revision, hash: finding.hash }
          : { ok: false, revision, ...finding };
    }
  }
  if (!verdict || !isPartial) return verdict;
  return {
    ok: false,
    revision: verdict.revision + 1,
    problem: 'the import of its bundle has not got that far',
  };
}

export function refsIn(event: Envelope): BodyRef[] {
  const locate = locateBodies(event);
  return (event.bodies ?? []).map((_, index) => locate(index));
}

async function digestsAt(
  reader: RecordReader,
  stream: string,
  refs: readonly BodyRef[],
): Promise<string[]> {
  const digests: string[] = [];
  for await (const batch of paced(batchesOf(refs, (ref) => [ref])))
    for (const body of await reader.bodies(stream, batch)) digests.push(sha256(body));
  return digests;
}

/** Hashes the bodies of the first few records with batched reads. If one of those records is damaged, none gets digests. */
async function digestsAhead(
  reader: RecordReader,
  stream: string,
  records: readonly RecordHead[],
): Promise<Map<RecordHead, string[] | undefined>> {
  const refs = new Map<RecordHead, BodyRef[]>();
  try {
    let count = 0;
    for (const record of records) {
      refs.set(record, []);
      const own = refsIn((await reader.decode(record)).event);
      refs.set(record, own);
      if ((count += own.length) >= SLICE) break;
      await letOthersRun();
    }
    const digests = await digestsAt(reader, stream, [...refs.values()].flat());
    let end = 0;
    return new Map(
      Array.from(refs, ([record, { length }]) => [record, digests.slice(end, (end += length))]),
    );
  } catch (error) {
    if (error instanceof LogError) throw error;
    return new Map(Array.from(refs.keys(), (record) => [record, undefined]));
  }
}

/** Checks one record. After a fault, records are skipped until a deletion, which starts the verification afresh. */
async function check(
  reader: RecordReader,
  record: RecordHead,
  before: Verification | undefined,
  digestsOf: (event: Envelope) => Promise<string[]>,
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
  const digests = await digestsOf(event);
  const changed = (event.bodies ?? []).findIndex((body, index) => body.sha256 !== digests[index]);
  return changed === -1
    ? { hash: frame.hash, isPartial: frame.more }
    : { problem: `its body ${changed} does not match its digest` };
}
