// A transcript's new lines, as appends that the server accepts.

import { exact, type Format } from '#client';
import { isPrintable, LIMITS } from '#domain';
import { checkNesting, readMessage } from '#formats';
import { recordIn, type Transcript } from './transcript.js';

const BATCH_BYTES = 2 ** 20;
const BATCH_LINES = 1000;
const LARGEST_LINE = 30 * 2 ** 20;

export interface Batch {
  readonly format: Format;
  readonly messages: unknown[];
  /** The ids make a line that is sent twice count once. */
  readonly meta: { id: string; transcript: string }[];
  end: number;
}

/** One line that the server refused would hold up all after it. */
function storable(text: string): [Format, unknown] {
  if (Buffer.byteLength(text) > LARGEST_LINE) return ['opaque', 'A line too large to store.'];
  try {
    checkNesting(text, 'line');
    readMessage('claude-code', JSON.parse(text), 'line');
    return ['claude-code', exact(text)];
  } catch {
    return ['opaque', text];
  }
}

export async function* batchesOf(transcript: Transcript, from: number): AsyncGenerator<Batch> {
  let batch: Batch | undefined;
  let [start, at] = [from, from];
  for await (const line of transcript.linesFrom(from)) {
    const text = line.toString().trim();
    const [format, message] = storable(text);
    const isFull = at - start >= BATCH_BYTES || batch?.messages.length === BATCH_LINES;
    if (batch?.format !== format || isFull) {
      if (batch) yield batch;
      [batch, start] = [{ format, messages: [], meta: [], end: at }, at];
    }
    const uuid = format === 'opaque' ? undefined : recordIn(text)?.uuid;
    const isId = typeof uuid === 'string' && isPrintable(uuid, LIMITS.keyLength);
    batch.messages.push(message);
    batch.meta.push({ id: isId ? uuid : `${transcript.id}:${at}`, transcript: transcript.id });
    batch.end = at += line.length;
  }
  if (batch) yield batch;
}
