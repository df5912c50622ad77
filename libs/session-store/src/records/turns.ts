import { setImmediate as nextTurn } from 'node:timers/promises';

const MAX_TURN_MS = 5;

/** Yields the items, and lets the event loop run every few milliseconds, so that a long loop does not stall other requests. */
export async function* inTurns<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let turnBegan = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - turnBegan < MAX_TURN_MS) continue;
    await nextTurn();
    turnBegan = performance.now();
  }
}
