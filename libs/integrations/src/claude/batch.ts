// Stores one batch of lines from a Claude Agent SDK transcript. Each request's idempotency key is derived from the
// batch, so any process can safely send the whole batch again.

import type { SessionStoreEntry } from '@anthropic-ai/claude-agent-sdk';
import type { Format } from '#client';
import { hasCode, ignoring } from '../errors.js';
import type { SdkMeta, Summary } from './lines.js';
import { digest, type Address, type Location } from './locations.js';

/** Transcript lines from one `append` call by the SDK. Batches wait on disk, in this JSON format, until they are stored. */
export interface Batch extends Address, Pick<SdkMeta, 'subpath' | 'deletes'> {
  readonly id: string;
  /** The branch's epoch, which changes at each rewind, when the SDK `query()` that wrote this batch began. */
  readonly epoch?: number;
  readonly entries: readonly SessionStoreEntry[];
}

export interface Target extends Location {
  readonly epoch: number;
  readonly summary?: Summary;
}

/** The most JSON text in one request. It is far below the server's limit, even if each character is escaped to six bytes. */
const CHARACTERS_PER_REQUEST = 4_000_000;
const ENTRIES_PER_REQUEST = 1000;

/** The entries for one request. `from` is the index of the first one in the batch. */
interface Chunk {
  readonly from: number;
  readonly format: Format;
  readonly entries: SessionStoreEntry[];
}

function chunksOf({ entries, subpath }: Batch): Chunk[] {
  const chunks: Chunk[] = [];
  let size = 0;
  for (const [from, entry] of entries.entries()) {
    // A subagent's line without `isSidechain` would enter the main context, so it is stored as `opaque`, which models never see.
    const format = subpath === undefined || entry.isSidechain === true ? 'claude-code' : 'opaque';
    const { length } = JSON.stringify(entry);
    const chunk = chunks.at(-1);
    size += length;
    const hasRoom =
      size <= CHARACTERS_PER_REQUEST && from - (chunk?.from ?? 0) < ENTRIES_PER_REQUEST;
    if (chunk?.format === format && hasRoom) {
      chunk.entries.push(entry);
    } else {
      chunks.push({ from, format, entries: [entry] });
      size = length;
    }
  }
  return chunks;
}

export async function storeBatch(batch: Batch, target: Target): Promise<void> {
  const { session, branch, epoch: ifEpoch, summary } = target;
  const { subpath, deletes } = batch;

  const idOf = ({ uuid }: SessionStoreEntry, piece = 0): string | undefined =>
    subpath === undefined && uuid ? digest(uuid, piece) : undefined;

  async function send(part: string, format: Format, messages: unknown[], meta: object[]) {
    const options = { branch, ifEpoch, format, meta, idempotencyKey: `${batch.id}/${part}` };
    // Ignore an idempotency mismatch: only this batch uses the key, so an earlier attempt has already stored it.
    await session.append(messages, options).catch(ignoring('idempotency_mismatch'));
  }

  async function sendInPieces(from: number, entry: SessionStoreEntry): Promise<void> {
    const text = JSON.stringify(entry);
    const count = Math.ceil(text.length / CHARACTERS_PER_REQUEST);
    const claudeSdk: SdkMeta = {
      subpath,
      piece: { of: idOf(entry) ?? digest(batch.id, from), count },
    };
    for (let at = 0; at < count; at++) {
      const piece = text.slice(at * CHARACTERS_PER_REQUEST, (at + 1) * CHARACTERS_PER_REQUEST);
      await send(`${from}/piece/${at}`, 'opaque', [piece], [{ id: idOf(entry, at), claudeSdk }]);
    }
  }

  /** Sends a chunk. If it is rejected, halves it to find the bad line, and stores that line unparsed or split into pieces. */
  async function store({ from, format, entries }: Chunk): Promise<void> {
    const meta = entries.map((entry, at) => {
      const sdkMeta: SdkMeta = { subpath, deletes, summary: from + at === 0 ? summary : undefined };
      const isNeeded = format === 'opaque' || Object.values(sdkMeta).some(Boolean);
      return { id: idOf(entry), claudeSdk: isNeeded ? sdkMeta : undefined };
    });
    try {
      await send(`${from}/${entries.length}/${format}`, format, entries, meta);
    } catch (error) {
      const [first] = entries;
      if (!first || !hasCode(error, 'invalid_request', 'too_large')) throw error;
      if (entries.length > 1) {
        const half = Math.ceil(entries.length / 2);
        await store({ from, format, entries: entries.slice(0, half) });
        await store({ from: from + half, format, entries: entries.slice(half) });
      } else if (format === 'opaque' || error.code === 'too_large') await sendInPieces(from, first);
      else await store({ from, format: 'opaque', entries });
    }
  }

  for (const chunk of chunksOf(batch)) await store(chunk);
}
