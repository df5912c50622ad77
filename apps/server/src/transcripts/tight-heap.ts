import { setFlagsFromString } from 'node:v8';

const LARGE_FILE_BYTES = 64 * 2 ** 20;
const GROWTH_PERCENT = 15;
const AS_V8_LIKES = 0;

let running = 0;

/**
 * V8 lets its heap grow to four times what is in use before it collects. A large import makes little
 * but garbage, and would take that much memory, so for its length the heap is held to less.
 */
export async function withTightHeap<Result>(
  fileBytes: number,
  work: () => Promise<Result>,
): Promise<Result> {
  if (fileBytes < LARGE_FILE_BYTES) return work();
  if (running++ === 0) setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
  try {
    return await work();
  } finally {
    if (--running === 0) setFlagsFromString(`--heap-growing-percent=${AS_V8_LIKES}`);
  }
}
