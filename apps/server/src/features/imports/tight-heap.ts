import { setFlagsFromString } from 'node:v8';

const LARGE_FILE_BYTES = 64 * 2 ** 20;

let running = 0;

/**
 * V8 lets its heap grow to four times the live data before it collects, and seldom compacts it. A large import
 * fragments the heap, so while one runs, V8 is told to collect and compact sooner.
 */
export async function withTightHeap<Result>(
  fileBytes: number,
  work: () => Promise<Result>,
): Promise<Result> {
  if (fileBytes < LARGE_FILE_BYTES) return work();
  if (running++ === 0) setFlagsFromString('--optimize-for-size --heap-growing-percent=30');
  try {
    return await work();
  } finally {
    if (--running === 0) setFlagsFromString('--no-optimize-for-size --heap-growing-percent=0');
  }
}
