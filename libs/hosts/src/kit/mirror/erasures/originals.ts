// Finds the lines of a host's transcript that erased entries were stored from.

import type { Entry } from '#client';
import { fieldsIn, type Fields } from '#formats';
import type { HostAdapter, Step } from '../../conversation.js';
import { recordIn } from '../log-file.js';
import { equalsOutsideMarkers } from './markers.js';

export interface TranscriptLine {
  /** The host's id for the line, or else its location. */
  readonly id: string;
  readonly json: string;
  readonly record: Fields;
}

type Stored = Pick<Entry, 'message' | 'meta'>;

function ownId(host: HostAdapter, record: Fields): string | undefined {
  const id = host.idOf(record);
  return typeof id === 'string' ? id : undefined;
}

export async function* transcriptLines(
  host: HostAdapter,
  steps: AsyncIterable<Step>,
): AsyncGenerator<TranscriptLine> {
  for await (const step of steps) {
    if (!('text' in step)) continue;
    const record = recordIn(step.text);
    if (record) yield { id: ownId(host, record) ?? step.location, json: step.text, record };
  }
}

const timeKey = ({ type, timestamp }: Fields): string | undefined =>
  typeof timestamp === 'string' ? JSON.stringify([type, timestamp]) : undefined;

/**
 * Pairs stored lines with their originals, by the host's id or else by the location that they were stored from. A line
 * that was imported, or that a restore wrote to another file, has no such location. It is paired by its type and time,
 * if only one line fits.
 */
export async function originalsOf<Line extends Stored>(
  host: HostAdapter,
  stored: readonly Line[],
  transcript: AsyncIterable<TranscriptLine>,
): Promise<[Line, TranscriptLine][]> {
  const keysOf = ({ message, meta }: Stored): unknown[] => {
    const id = ownId(host, fieldsIn(message));
    return id === undefined ? [fieldsIn(meta).id, timeKey(fieldsIn(message))] : [id];
  };
  const candidates = new Map(stored.flatMap(keysOf).map((key) => [key, [] as TranscriptLine[]]));
  candidates.delete(undefined);
  for await (const line of transcript)
    for (const key of [line.id, timeKey(line.record)]) candidates.get(key)?.push(line);

  return stored.flatMap((line): [Line, TranscriptLine][] => {
    // The host's id is proof enough, and a restore changes other fields of the line, such as the conversation's id.
    const hasId = ownId(host, fieldsIn(line.message)) !== undefined;
    for (const key of keysOf(line)) {
      const [only, other] = (candidates.get(key) ?? []).filter(
        ({ record }) => hasId || equalsOutsideMarkers(record, line.message),
      );
      if (only && (hasId || !other)) return [[line, only]];
    }
    return [];
  });
}
