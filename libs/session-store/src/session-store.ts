import type { EventLog } from '#event-log';
import { BodyReader } from './bodies/body-reader.js';
import { TrimmedReads } from './bodies/trimmed-reads.js';
import { BundleImporter } from './bundles/import.js';
import { BundleExporter } from './bundles/write.js';
import { ErasedBytes } from './erasure/erased-bytes.js';
import { EventFeed } from './load/event-feed.js';
import { EventReader } from './load/event-reader.js';
import { SessionCache, type CacheOptions } from './load/session-cache.js';
import { SessionLoader } from './load/session-loader.js';
import { Chunks } from './records/chunks.js';
import { RecordReader } from './records/record-reader.js';
import { PAGE_LIMITS, shareOfHeap } from './snapshots/page-cache.js';
import { SessionPurger } from './write/session-purger.js';
import { SessionWriter, type WriterOptions } from './write/session-writer.js';

export interface SessionStore {
  readonly cache: SessionCache;
  readonly loader: SessionLoader;
  readonly writer: SessionWriter;
  readonly events: EventReader;
  readonly feed: EventFeed;
  readonly bodies: BodyReader;
  readonly trimmedReads: TrimmedReads;
  readonly importer: BundleImporter;
  readonly exporter: BundleExporter;
  readonly purger: SessionPurger;
  readonly erasedBytes: ErasedBytes;
}

const DEFAULTS = {
  ...PAGE_LIMITS,
  cacheBytes: shareOfHeap(1 / 5, 96),
  mostUnsavedBytes: shareOfHeap(1 / 3, Infinity),
  saveAfterEvents: 256,
  saveWhenIdleBytes: 256 * 1024,
  idleMs: 250,
  onFailure: (): void => undefined,
  conflictDeadlineMs: 20_000,
  onCommit: (): void => undefined,
  onConflict: (): void => undefined,
};

/** Builds the parts that read and write sessions on one event log. They share one cache of loaded sessions. */
export function openSessionStore(
  log: EventLog,
  given: Pick<WriterOptions, 'instance'> & Partial<WriterOptions & CacheOptions>,
): SessionStore {
  const options = { ...DEFAULTS, now: Date.now, ...given };
  const chunks = new Chunks(log);
  const records = new RecordReader(log, chunks);
  const cache = new SessionCache(log, options);
  const loader = new SessionLoader(records, cache);
  const events = new EventReader(log, records, loader);
  const bodies = new BodyReader(records, loader);
  return {
    cache,
    loader,
    writer: new SessionWriter(log, loader, cache, chunks, events, bodies, options),
    events,
    feed: new EventFeed(log),
    bodies,
    trimmedReads: new TrimmedReads(log, chunks),
    importer: new BundleImporter(log, loader, chunks, options),
    exporter: new BundleExporter(records, loader),
    purger: new SessionPurger(log, chunks, loader, cache),
    erasedBytes: new ErasedBytes(log, records, loader),
  };
}
