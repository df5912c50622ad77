import { setTimeout as sleep } from 'node:timers/promises';

const DEADLINE_MS = 90_000;

/** Polls `probe` until it returns a truthy value, and returns that. The deadline only keeps a run from hanging. */
export async function until(what, probe) {
  const deadline = Date.now() + DEADLINE_MS;
  while (Date.now() < deadline) {
    const answer = await probe();
    if (answer) return answer;
    await sleep(25);
  }
  throw new Error(`Gave up waiting until ${what}`);
}
