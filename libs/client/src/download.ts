import { AnabranchError } from './error.js';

/**
 * A file may take any time, and so may its reader. Only the server's silence is limited.
 * `hangUp` aborts the request.
 */
export async function* bytesIn(
  body: AsyncIterable<Uint8Array> | null,
  { base, silenceMs, hangUp }: { base: string; silenceMs: number; hangUp: () => void },
): AsyncGenerator<Uint8Array> {
  let silence = setTimeout(hangUp, silenceMs);
  try {
    for await (const piece of body ?? []) {
      clearTimeout(silence);
      yield piece;
      silence = setTimeout(hangUp, silenceMs);
    }
  } catch {
    throw new AnabranchError('unavailable', `The answer from ${base} broke off. Try again.`);
  } finally {
    clearTimeout(silence);
  }
}
