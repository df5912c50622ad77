import { detailsOf, isErased, required, revisionOf, type BodyRef, type Session } from '#domain';
import { afterErasure } from '../erasure/erased-header.js';
import { stillImporting, type SessionLoader } from '../load/session-loader.js';
import { batchesOf, BYTES_AT_ONCE } from '../records/batches.js';
import { MissingData } from '../records/chunks.js';
import { chainHash, NO_HASH, readEnvelope, type Envelope } from '../records/envelope.js';
import { letOthersRun } from '../records/pacing.js';
import type { RecordReader } from '../records/record-reader.js';
import { isSalted, isZeroed, isZeroedSalt, storedBodiesOf } from '../records/salts.js';
import { sessionStream } from '../records/streams.js';
import type { Head } from '../snapshots/head.js';
import { BUNDLE_VERSION, lineOf, textOf } from './format.js';

const PAGE = 200;

const LINE_END = ']}\n';

/** Text of a bundle, and the body or salt that comes after it, if any. */
interface Part {
  readonly text: string;
  readonly ref?: BodyRef;
  readonly isSalt?: boolean;
}

export class BundleExporter {
  constructor(
    private readonly records: RecordReader,
    private readonly loader: SessionLoader,
  ) {}

  /** Streams a bundle with all the events and bodies that the session has now. */
  async export(key: string): Promise<AsyncGenerator<string, void>> {
    const head = await this.loader.head(key);
    detailsOf(head.session);
    if (head.isPartial) throw stillImporting();
    return this.pieces(head);
  }

  private async *pieces(head: Head): AsyncGenerator<string, void> {
    try {
      yield* bundleOf(this.records, head);
    } catch (error) {
      throw await this.loader.explainFailure(head.session, error);
    }
  }
}

async function* bundleOf(reader: RecordReader, { session, hash }: Head): AsyncGenerator<string> {
  const stream = sessionStream(session.key);
  const [first, last] = [session.deletions.at(-1)?.revision ?? 0, revisionOf(session)];
  let [pending, bytes, revision] = [[] as Part[], 0, first];
  let previous: string | undefined;

  for await (const page of reader.pages(stream, first, PAGE)) {
    for (const record of page) {
      if (record.revision !== revision) throw new MissingData();
      const erased = session.erased?.headers.get(revision);
      const { frame, envelope, annex } = afterErasure(await reader.texts(record), erased);
      const event = readEnvelope(envelope);
      // An erasure that comes after the bundle's last event leaves gaps that nothing in the bundle would explain.
      const isWhole = isSalted(event)
        ? annex !== undefined || event.annex === undefined
        : chainHash(previous ?? frame.previous ?? NO_HASH, envelope) === frame.hash;
      if (!isWhole && !erased?.annex) throw new MissingData();
      previous = frame.hash;
      if (revision === first && 'key' in event.data)
        yield lineOf({
          anabranch: await versionOf(reader, stream, last),
          session: event.data.key,
          key: frame.key,
          first,
          revision: last,
          hash,
        });

      const line = lineOf({
        revision,
        hash: frame.hash,
        previous: frame.previous,
        digest: frame.digest,
        envelope,
        annex,
        bodies: [],
      });
      pending.push({ text: line.slice(0, -LINE_END.length) });
      for (const part of bodyParts(session, event)) pending.push(part);
      pending.push({ text: LINE_END });
      bytes += (event.bodies ?? []).reduce((sum, body) => sum + body.bytes, envelope.length);
      if (revision === last || bytes >= BYTES_AT_ONCE) {
        yield* textsOf(reader, stream, pending);
        [pending, bytes] = [[], 0];
      }
      if (revision++ === last) return;
    }
  }
  throw new MissingData();
}

/** A session whose last event has storage format 1 has no other kind, and gives the same bundle as it always has. */
async function versionOf(reader: RecordReader, stream: string, last: number): Promise<1 | 2> {
  for await (const [record] of reader.pages(stream, last, 1))
    if (record) return isSalted((await reader.decode(record)).event) ? BUNDLE_VERSION : 1;
  throw new MissingData();
}

/** Yields the items of an event's `bodies`, and then its `salts`. Those of an erased body are null. */
function* bodyParts(session: Session, event: Envelope): Generator<Part> {
  const stored = storedBodiesOf(event);
  for (const isSalt of isSalted(event) && stored.length > 0 ? [false, true] : [false]) {
    if (isSalt) yield { text: '],"salts":[' };
    for (const [at, { ref, salt }] of stored.entries()) {
      const text = at > 0 ? ',' : '';
      if (isErased(session, ref)) yield { text: `${text}null` };
      else yield { text, ref: isSalt ? salt : ref, isSalt };
    }
  }
}

function jsonOf(bytes: Uint8Array, isSalt = false): string {
  if (isSalt ? isZeroedSalt(bytes) : isZeroed(bytes)) throw new MissingData();
  return JSON.stringify(isSalt ? Buffer.from(bytes).toString('hex') : textOf(bytes));
}

async function* textsOf(
  reader: RecordReader,
  stream: string,
  parts: readonly Part[],
): AsyncGenerator<string> {
  for (const batch of batchesOf(parts, ({ ref }) => [ref])) {
    await letOthersRun();
    const bodies = await reader.bodies(
      stream,
      batch.flatMap(({ ref }) => ref ?? []),
    );
    let at = 0;
    const next = (): Uint8Array => required(bodies[at++], 'body');
    yield batch
      .map(({ text, ref, isSalt }) => (ref ? text + jsonOf(next(), isSalt) : text))
      .join('');
  }
}
