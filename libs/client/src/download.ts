import { AnabranchError } from './error.js';

/**
 * A file may take any time, and so may its reader. Only the server's silence is limited.
 * `hangUp` aborts the request.
 */
export async function* streamBytes(
  body: AsyncIterable<Uint8Array> | null,
  {
    base,
    idleTimeoutMs,
    disconnect,
  }: { base: string; idleTimeoutMs: number; disconnect: () => void },
): AsyncGenerator<Uint8Array> {
  let idleTimer = setTimeout(disconnect, idleTimeoutMs);
  try {
    for await (const piece of body ?? []) {
      clearTimeout(idleTimer);
      yield piece;
      idleTimer = setTimeout(disconnect, idleTimeoutMs);
    }
  } catch {
    throw new AnabranchError('unavailable', `The answer from ${base} broke off. Try again.`);
  } finally {
    clearTimeout(idleTimer);
  }
}
