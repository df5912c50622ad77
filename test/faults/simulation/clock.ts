// Simulated time. One task runs at a time, with all that it sets off, so a run can be repeated.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { Dice } from '../../support/random/dice.js';

const START = Date.UTC(2030, 0, 1);
/** In simulated time, so it says that something is stuck, and never that the machine is slow. */
const DEADLINE_MS = 6 * 3_600_000;

const isNodeBusy = () =>
  process.getActiveResourcesInfo().some((name) => /^(Immediate|FSReq|CloseReq)/.test(name));

/** What the timers of one simulated process belong to. */
export class Process {
  isDead = false;
  /** While it is paused, the tasks that have come due. */
  held;
  /** How far its clock is ahead. */
  skewMs = 0;
}

let clocksMade = 0;

export class Clock {
  /** `performance.now()` never goes back, because the server's modules keep readings of it from one run to the next. */
  uptimeAtStart = 2 * DEADLINE_MS * clocksMade++;
  now = START;
  /** The process whose task is running. None for the test itself and for the stores. */
  current;
  /** The latest first. */
  tasks = [];
  tasksRun = 0;
  /** New for each task, since libraries draw numbers as they load, which is only in the first run. */
  jitter = new Dice(0);

  /** If `work` gives a promise, no simulated time passes until that settles. */
  after(ms, owner, work) {
    const task = { at: this.now + ms, owner, work };
    this.tasks.splice(this.tasks.findLastIndex(({ at }) => at > task.at) + 1, 0, task);
    return task;
  }

  /** Lets a process that has died run once more, to let go of its files. Its timers stay dead. */
  unwind(owner, work) {
    this.after(0, undefined, () => {
      this.current = owner;
      work();
    });
  }

  pause(owner) {
    owner.held ??= [];
  }

  resume(owner) {
    for (const task of owner.held ?? []) this.after(0, owner, () => task.work?.());
    owner.held = undefined;
  }

  /** Runs tasks until `main` has ended, with the global timers, clocks and randomness replaced. */
  async run(main, otherReplacements) {
    const restores = [...this.replacements(), ...otherReplacements].map(([object, name, value]) => {
      const real = object[name];
      object[name] = value;
      return () => (object[name] = real);
    });
    try {
      let hasEnded = false;
      const result = main();
      const end = () => (hasEnded = true);
      result.then(end, end);
      for (;;) {
        do await nextTurn();
        while (isNodeBusy());
        if (hasEnded) return await result;
        await this.runNext();
      }
    } finally {
      for (const restore of restores) restore();
    }
  }

  runNext() {
    const task = this.tasks.pop();
    if (!task || task.at > START + DEADLINE_MS) throw new Error('The simulation is stuck');
    const { at, owner, work } = task;
    if (!work || owner?.isDead) return;
    if (owner?.held) return void owner.held.push(task);
    [this.now, this.current, this.jitter] = [at, owner, new Dice(++this.tasksRun)];
    return work();
  }

  replacements() {
    const timer =
      (repeats) =>
      (callback, ms = 0, ...args) => {
        const handle = { ref: () => handle, unref: () => handle };
        const arm = () =>
          (handle.task = this.after(Math.max(1, ms), this.current, () => {
            if (repeats) arm();
            callback(...args);
          }));
        arm();
        return handle;
      };
    const clear = (handle) => handle?.task && (handle.task.work = undefined);
    const timeout = (ms) => {
      const control = new AbortController();
      setTimeout(() => control.abort(new DOMException('Timed out', 'TimeoutError')), ms);
      return control.signal;
    };
    return [
      [AbortSignal, 'timeout', timeout],
      [Math, 'random', () => this.jitter.fraction()],
      [globalThis, 'setTimeout', timer(false)],
      [globalThis, 'setInterval', timer(true)],
      [globalThis, 'clearTimeout', clear],
      [globalThis, 'clearInterval', clear],
      [Date, 'now', () => Math.floor(this.now + (this.current?.skewMs ?? 0))],
      [
        globalThis,
        'performance',
        {
          now: () => this.now - START + this.uptimeAtStart,
          // Work takes no simulated time, so the event loop is always idle.
          eventLoopUtilization: () => ({ utilization: 0 }),
        },
      ],
    ];
  }
}
