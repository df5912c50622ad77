import { detailsOf, revisionOf, type BodyRef } from '#domain';
import { stillImporting, type Head, type SessionLoader } from '../load/session-loader.js';
import { refsIn } from '../load/verify.js';
import { MissingData } from '../records/chunks.js';
import { readEnvelope } from '../records/envelope.js';
import type { RecordReader } from '../records/record-reader.js';
import { sessionStream } from '../records/streams.js';
import { BUNDLE_VERSION, lineOf, textOf, type EventLine } from './format.js';

const PAGE = 200;
const BYTES_AT_ONCE = 8 * 2 ** 20;

type Pending = Omit<EventLine, 'bodies'> & { readonly refs: readonly BodyRef[] };

export class BundleExporter {
  constructor(
    private readonly records: RecordReader,
    private readonly loader: SessionLoader,
  ) {}

  /** Streams a bundle with all the events and bodies that the session has now. */
  async export(key: string): Promise<AsyncGenerator<string>> {
    const head = await this.loader.head(key);
    detailsOf(head.session);
    if (head.isPartial) throw stillImporting();
    return this.pieces(head);
  }

  private async *pieces(head: Head): AsyncGenerator<string> {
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
  let [pending, bytes, revision] = [[] as Pending[], 0, first];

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
      pending.push({ revision, hash: frame.hash, previous: frame.previous, envelope, refs });
      bytes += refs.reduce((sum, ref) => sum + ref.bytes, envelope.length);
      if (revision === last || bytes >= BYTES_AT_ONCE) {
        yield* linesOf(reader, stream, pending);
        [pending, bytes] = [[], 0];
      }
      if (revision++ === last) return;
    }
  }
  throw new MissingData();
}

async function* linesOf(
  reader: RecordReader,
  stream: string,
  events: readonly Pending[],
): AsyncGenerator<string> {
  const allRefs = events.flatMap(({ refs }) => refs);
  const bodies = await reader.bodies(stream, allRefs);
  let end = 0;
  for (const { refs, ...line } of events)
    yield lineOf({ ...line, bodies: bodies.slice(end, (end += refs.length)).map(textOf) });
}
