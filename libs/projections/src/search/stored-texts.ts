import pLimit from 'p-limit';
import type { BodyReader } from '#session-store';
import type { Text } from './changes.js';
import { readBody, type Readable } from './readable-text.js';

const SESSIONS_AT_ONCE = 8;

export interface KeyedText {
  readonly key: string;
  readonly text: Text;
}

/** Reads texts' bodies from the log. One that has been deleted or erased is left out. */
export async function bodiesOf(
  bodies: BodyReader,
  wanted: readonly KeyedText[],
): Promise<Map<Text, Uint8Array>> {
  const bySession = new Map<string, Text[]>();
  for (const { key, text } of wanted) {
    const texts = bySession.get(key);
    if (texts) texts.push(text);
    else bySession.set(key, [text]);
  }
  const found = new Map<Text, Uint8Array>();
  await pLimit(SESSIONS_AT_ONCE).map(bySession, async ([key, texts]) => {
    const refs = texts.map(({ body, replacement }) => replacement ?? body);
    const stored = await bodies.stored(key, refs);
    for (const [at, text] of texts.entries()) if (stored[at]) found.set(text, stored[at]);
  });
  return found;
}

/** A body that is no longer JSON is damaged. Reading its session reports that, and other sessions stay searchable. */
export function readOrSkip(body: Uint8Array | undefined, { format }: Text): Readable {
  try {
    if (body) return readBody(body, format);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  return { text: '', view: undefined };
}
