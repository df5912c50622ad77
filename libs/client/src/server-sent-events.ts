/** The server sends something every 5 seconds. */
const IDLE_TIMEOUT_MS = 20_000;

/** The data of each server-sent event, as Anabranch frames them. Ends when the stream does, or breaks. */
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
