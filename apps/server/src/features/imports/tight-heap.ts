import { setFlagsFromString } from 'node:v8';

const LARGE_FILE_BYTES = 64 * 2 ** 20;

let running = 0;

/** Makes V8 collect and compact sooner during a large import. By default, the heap grows to four times the live data. */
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
