import { setTimeout as sleep } from 'node:timers/promises';

const DEADLINE_MS = 90_000;

/** Asks until the answer is truthy. The deadline is only there so that a fault cannot hang a run. */
export async function until(what, probe) {
  const deadline = Date.now() + DEADLINE_MS;
  while (Date.now() < deadline) {
    const answer = await probe();
    if (answer) return answer;
    await sleep(25);
  }
  throw new Error(`Gave up waiting until ${what}`);
}
