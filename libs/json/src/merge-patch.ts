import { patchedText } from './patched-text.js';

/** The fewest bytes of patches that are gathered before they are applied. */
const BYTES_AT_ONCE = 2 ** 20;

async function applyTogether(
  target: Uint8Array,
  patches: readonly Uint8Array[],
): Promise<Uint8Array> {
  const steps = patchedText(target, patches);
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    // Node's timers module is not imported, because the client uses this library, and also runs in browsers.
    await new Promise((resolve) => setImmediate(resolve));
  }
}

/**
 * Applies RFC 7396 merge patches to UTF-8 text, in order, preserving the order of keys and the original text of
 * values. Long work gives the event loop turns.
 */
export async function applyMergePatches(
  target: Uint8Array,
  patches: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<Uint8Array> {
  let [text, waiting, bytes] = [target, [] as Uint8Array[], 0];
  for await (const patch of patches) {
    waiting.push(patch);
    bytes += patch.length;
    // Each round rewrites the whole text. Gathering half as many bytes first keeps the total time linear.
    if (bytes < Math.max(BYTES_AT_ONCE, text.length / 2)) continue;
    [text, waiting, bytes] = [await applyTogether(text, waiting), [], 0];
  }
  return waiting.length > 0 ? applyTogether(text, waiting) : text;
}
