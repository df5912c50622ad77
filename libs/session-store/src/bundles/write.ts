import { detailsOf, required, revisionOf, type BodyRef } from '#domain';
import { batchesOf, BYTES_AT_ONCE } from '../records/batches.js';
import { stillImporting, type SessionLoader } from '../load/session-loader.js';
import { refsIn } from '../load/verify.js';
import { MissingData } from '../records/chunks.js';
import { readEnvelope } from '../records/envelope.js';
import { letOthersRun } from '../records/pacing.js';
import type { RecordReader } from '../records/record-reader.js';
import { sessionStream } from '../records/streams.js';
import type { Head } from '../snapshots/head.js';
import { BUNDLE_VERSION, lineOf, textOf } from './format.js';

const PAGE = 200;

const LINE_END = ']}\n';

/** Text of a bundle, and the body that comes after it, if any. */
interface Part {
  readonly text: string;
  readonly ref?: BodyRef;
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

  for await (const page of reader.pages(stream, first, PAGE)) {
    for (const record of page) {
      if (record.revision !== revision) throw new MissingData();
      const { frame, text: envelope } = await reader.envelopeText(record);
      const event = readEnvelope(envelope);
      if (revision === first && 'key' in event.data)
        yield lineOf({
          anabranch: BUNDLE_VERSION,
          session: event.data.key,
          key: frame.key,
          first,
          revision: last,
          hash,
        });

      const refs = refsIn(event);
      const line = lineOf({
        revision,
        hash: frame.hash,
        previous: frame.previous,
        envelope,
        bodies: [],
      });
      pending.push({ text: line.slice(0, -LINE_END.length) });
      for (const [at, ref] of refs.entries()) pending.push({ text: at > 0 ? ',' : '', ref });
      pending.push({ text: LINE_END });
      bytes += refs.reduce((sum, ref) => sum + ref.bytes, envelope.length);
      if (revision === last || bytes >= BYTES_AT_ONCE) {
        yield* textsOf(reader, stream, pending);
        [pending, bytes] = [[], 0];
      }
      if (revision++ === last) return;
    }
  }
  throw new MissingData();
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
    const nextBody = (): string => JSON.stringify(textOf(required(bodies[at++], 'body')));
    yield batch.map(({ text, ref }) => (ref ? text + nextBody() : text)).join('');
  }
}
