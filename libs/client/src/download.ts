import { AnabranchError } from './error.js';

/** A file may take any time, and so may its reader. Only the server's silence is limited. */
export async function* bytesIn(
  body: ReadableStream<Uint8Array> | null,
  base: string,
  silenceMs: number,
): AsyncGenerator<Uint8Array> {
  if (!body) return;
  const reader = body.getReader();
  try {
    for (;;) {
      let silence: ReturnType<typeof setTimeout> | undefined;
      const piece = await new Promise<{ value?: Uint8Array } | undefined>((resolve) => {
        silence = setTimeout(() => resolve(undefined), silenceMs);
        reader.read().then(resolve, () => resolve(undefined));
      });
      clearTimeout(silence);
      if (!piece)
        throw new AnabranchError('unavailable', `The answer from ${base} broke off. Try again.`);
      if (!piece.value) return;
      yield piece.value;
    }
  } finally {
    reader.cancel().catch(() => undefined);
  }
}
