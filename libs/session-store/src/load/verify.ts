import { createHash } from 'node:crypto';
import { Problem, required, SLICE } from '#domain';
import { LogError, type RecordHead } from '#event-log';
import { ErasureCheck } from '../records/erasure-check.js';
import { batchesOf } from '../records/batches.js';
import { MissingData } from '../records/chunks.js';
import { chainHash, NO_HASH, readEnvelope, type Envelope } from '../records/envelope.js';
import { letOthersRun, paced } from '../records/pacing.js';
import type { RecordReader } from '../records/record-reader.js';
import { isZeroed, isZeroedSalt, storedBodiesOf, type StoredBody } from '../records/salts.js';

export type Verification =
  | { readonly ok: true; readonly revision: number; readonly hash: string }
  | { readonly ok: false; readonly revision: number; readonly problem: string };

type Finding = { hash: string; isPartial?: true } | { problem: string };

/** The digests of bodies as they are stored. That of an erased body is null. */
type Digests = (string | null)[];

/** Reads a stream from the store itself, and checks every hash and every body's digest. */
export async function verifyStream(
  reader: RecordReader,
  stream: string,
): Promise<Verification | undefined> {
  let verdict: Verification | undefined;
  let isPartial = false;
  const erasures = new ErasureCheck();
  for await (const page of reader.pages(stream, 0)) {
    let known = new Map<RecordHead, Digests | undefined>();
    for (const [at, record] of page.entries()) {
      await letOthersRun();
      if (!known.has(record)) known = await digestsAhead(reader, stream, page.slice(at));
      const digestsOf = async (event: Envelope): Promise<Digests> =>
        known.get(record) ?? digestsAt(reader, stream, storedBodiesOf(event));
      const finding = await check(reader, record, verdict, erasures, digestsOf).catch(
        (error: unknown) => {
          if (error instanceof MissingData) return { problem: 'some of its bytes are missing' };
          if (error instanceof Problem) return { problem: 'it cannot be read' };
          throw error;
        },
      );
      if (!finding) continue;
      const { revision } = record;
      isPartial = 'isPartial' in finding && finding.isPartial === true;
      verdict =
        'hash' in finding
          ? { ok: true, revision, hash: finding.hash }
          : { ok: false, revision, ...finding };
    }
  }
  if (!verdict?.ok) return verdict;
  const fault = erasures.firstFault();
  if (!isPartial) return fault ? { ok: false, ...fault } : verdict;
  return {
    ok: false,
    revision: verdict.revision + 1,
    problem: 'the import of its bundle has not got that far',
  };
}

function digestOf(body: Uint8Array, salt: Uint8Array | undefined): string | null {
  if (isZeroed(body) || (salt && isZeroedSalt(salt))) return null;
  const digits = Buffer.from(salt ?? []).toString('hex');
  return createHash('sha256').update(digits).update(body).digest('hex');
}

async function digestsAt(
  reader: RecordReader,
  stream: string,
  stored: readonly StoredBody[],
): Promise<Digests> {
  const digests: Digests = [];
  for await (const batch of paced(batchesOf(stored, ({ ref }) => [ref]))) {
    const ranges = batch.flatMap(({ ref, salt }) => (salt ? [ref, salt] : [ref]));
    const read = (await reader.bodies(stream, ranges)).values();
    const next = (): Uint8Array => required(read.next().value, 'body');
    for (const { salt } of batch) digests.push(digestOf(next(), salt && next()));
  }
  return digests;
}

/** Hashes the bodies of the first few records with batched reads. If one of those records is damaged, none gets digests. */
async function digestsAhead(
  reader: RecordReader,
  stream: string,
  records: readonly RecordHead[],
): Promise<Map<RecordHead, Digests | undefined>> {
  const refs = new Map<RecordHead, StoredBody[]>();
  try {
    let count = 0;
    for (const record of records) {
      refs.set(record, []);
      const own = storedBodiesOf((await reader.decode(record)).event);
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
  erasures: ErasureCheck,
  digestsOf: (event: Envelope) => Promise<Digests>,
): Promise<Finding | undefined> {
  const afterFault = before?.ok === false;
  const read = reader.texts(record);
  const found = afterFault ? await read.catch(() => undefined) : await read;
  if (!found || (afterFault && found.frame.previous === undefined)) return undefined;

  const { frame, envelope, annex } = found;
  const follows = record.revision === (before?.revision ?? -1) + 1;
  if (!follows && frame.previous === undefined)
    return { problem: 'the event before it is missing' };
  const previous = follows && before?.ok ? before.hash : (frame.previous ?? NO_HASH);
  const hash = chainHash(previous, envelope);
  if (hash !== frame.hash && !erasures.mayExplainHash(envelope, hash))
    return { problem: 'its hash does not match' };

  const event = readEnvelope(envelope);
  if (frame.previous !== undefined && event.type !== 'SessionDeleted') {
    return { problem: 'it restarts the chain without being a deletion' };
  }
  const problem = erasures.check(event, annex, await digestsOf(event));
  return problem === undefined ? { hash: frame.hash, isPartial: frame.more } : { problem };
}
