// Long work on one session runs in short steps, and lets the event loop serve other sessions between them.

import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 2;

let turnEndsAt = 0;

const isTurnOver = (): boolean => performance.now() >= turnEndsAt;

/** Lets the event loop run, unless it did a moment ago. Long work calls this after each of its steps. */
export async function letOthersRun(): Promise<void> {
  if (!isTurnOver()) return;
  await nextTurn();
  turnEndsAt = performance.now() + TURN_MS;
}

/** Yields the items, and lets the event loop run between them. */
export async function* paced<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let isFirst = true;
  for (const item of items) {
    if (!isFirst) await letOthersRun();
    isFirst = false;
    yield item;
  }
}

/** Runs a computation that yields after each of its steps, and returns its result. */
export async function runSteps<Result>(steps: Generator<unknown, Result>): Promise<Result> {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    if (isTurnOver()) await letOthersRun();
  }
}
