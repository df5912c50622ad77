// Stores one batch, whatever it holds. Each request has a key that follows from the batch, so all of it
// can be sent again from the start, by any process.

import type { SessionStoreEntry } from '@anthropic-ai/claude-agent-sdk';
import type { Format } from '#client';
import { hasCode } from '../has-code.js';
import type { Mark, Summary } from './lines.js';
import { digest, type Address, type Place } from './places.js';

/** Also the content of a file in the spool. */
export interface Batch extends Address, Pick<Mark, 'subpath' | 'deletes'> {
  readonly id: string;
  /** The branch's, when the query that wrote this began. */
  readonly epoch?: number;
  readonly entries: readonly SessionStoreEntry[];
}

export interface Target extends Place {
  readonly epoch: number;
  readonly summary?: Summary;
}

/** Far below what a request may have, even if each takes six bytes. */
const CHARACTERS_PER_REQUEST = 4_000_000;
const ENTRIES_PER_REQUEST = 1000;

/** Entries that go in one request, and where they start in their batch. */
interface Run {
  readonly from: number;
  readonly format: Format;
  readonly entries: SessionStoreEntry[];
}

function runsOf({ entries, subpath }: Batch): Run[] {
  const runs: Run[] = [];
  let size = 0;
  for (const [from, entry] of entries.entries()) {
    // Only a sidechain is kept out of the main agent's context.
    const format = subpath === undefined || entry.isSidechain === true ? 'claude-code' : 'opaque';
    const { length } = JSON.stringify(entry);
    const run = runs.at(-1);
    size += length;
    const hasRoom = size <= CHARACTERS_PER_REQUEST && from - (run?.from ?? 0) < ENTRIES_PER_REQUEST;
    if (run?.format === format && hasRoom) {
      run.entries.push(entry);
    } else {
      runs.push({ from, format, entries: [entry] });
      size = length;
    }
  }
  return runs;
}

export async function storeBatch(batch: Batch, target: Target): Promise<void> {
  const { session, branch, epoch: ifEpoch, summary } = target;
  const { subpath, deletes } = batch;

  const idOf = ({ uuid }: SessionStoreEntry, piece = 0): string | undefined =>
    subpath === undefined && uuid ? digest(uuid, piece) : undefined;

  async function send(part: string, format: Format, messages: unknown[], meta: object[]) {
    const options = { branch, ifEpoch, format, meta, idempotencyKey: `${batch.id}/${part}` };
    await session.append(messages, options).catch((error: unknown) => {
      // Nothing else has this key. It was stored before, with another summary or on another branch.
      if (!hasCode(error, 'idempotency_mismatch')) throw error;
    });
  }

  async function inPieces(from: number, entry: SessionStoreEntry): Promise<void> {
    const text = JSON.stringify(entry);
    const count = Math.ceil(text.length / CHARACTERS_PER_REQUEST);
    const claudeSdk: Mark = {
      subpath,
      piece: { of: idOf(entry) ?? digest(batch.id, from), count },
    };
    for (let at = 0; at < count; at++) {
      const piece = text.slice(at * CHARACTERS_PER_REQUEST, (at + 1) * CHARACTERS_PER_REQUEST);
      await send(`${from}/piece/${at}`, 'opaque', [piece], [{ id: idOf(entry, at), claudeSdk }]);
    }
  }

  /** What is refused is halved until the entry is found. That is kept as it is, or else as text. */
  async function store({ from, format, entries }: Run): Promise<void> {
    const meta = entries.map((entry, at) => {
      const mark: Mark = { subpath, deletes, summary: from + at === 0 ? summary : undefined };
      const isNeeded = format === 'opaque' || Object.values(mark).some(Boolean);
      return { id: idOf(entry), claudeSdk: isNeeded ? mark : undefined };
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
      } else if (format === 'opaque' || error.code === 'too_large') await inPieces(from, first);
      else await store({ from, format: 'opaque', entries });
    }
  }

  for (const run of runsOf(batch)) await store(run);
}
