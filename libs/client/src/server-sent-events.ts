/** The server writes at least every 5 seconds, so a connection that is silent for this long is dead. */
const IDLE_TIMEOUT_MS = 20_000;

/** Yields the `data:` line of each server-sent event. Ends without an error when the stream closes or breaks. */
export async function* readEventData(
  body: ReadableStream<Uint8Array>,
  signal?: AbortSignal,
): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const disconnect = (): void => void reader.cancel().catch(() => undefined);
  signal?.addEventListener('abort', disconnect);
  try {
    for (let rest = ''; !signal?.aborted;) {
      const idleTimer = setTimeout(disconnect, IDLE_TIMEOUT_MS);
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      clearTimeout(idleTimer);
      if (value === undefined) return;

      const lines = value.split('\n');
      lines[0] = rest + (lines[0] ?? '');
      rest = lines.pop() ?? '';
      for (const line of lines) {
        if (line.startsWith('data: ') && !signal?.aborted) yield line.slice('data: '.length);
      }
    }
  } finally {
    signal?.removeEventListener('abort', disconnect);
    disconnect();
  }
}
