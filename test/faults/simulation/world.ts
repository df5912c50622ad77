// Instances of the server with their stores and their model, in one process and in simulated time.

import { expect } from '@jest/globals';
import { sessionStream } from '../../../libs/session-store/src/records/streams.js';
import { scratchFolder } from '../../support/folders.js';
import { Clock } from './clock.js';
import { Instance } from './instance.js';
import { LogStandIn } from './log-stand-in.js';
import { ModelStandIn } from './model-stand-in.js';
import { Network } from './network.js';
import { logger } from './server-code.js';

const PATIENCE_MS = 600_000;

class World {
  clock = new Clock();
  log = new LogStandIn();
  network = new Network(this.clock);
  model = new ModelStandIn(this.clock);
  data = scratchFolder();
  living = new Set();
  started = 0;
  /** What the instances have logged as errors. A store that fails is only worth a warning. */
  errors = [];

  constructor(redis) {
    this.redis = redis;
  }

  start(settings = {}) {
    const instance = new Instance(`i${this.started++}`, this.clock);
    for (const other of this.living) if (other.isDead) this.living.delete(other);
    this.living.add(instance);
    return new Promise((resolve, reject) =>
      this.clock.after(0, instance, async () => {
        await instance.boot(this, settings).catch(reject);
        logger.error = (...line) => this.clock.current?.isDead || this.errors.push(line);
        this.clock.after(0, undefined, () => resolve(instance));
      }),
    );
  }

  sleep = (ms) => new Promise((resolve) => this.clock.after(ms, undefined, resolve));

  /** Until no request is under way and no late one can still arrive. */
  async settle() {
    const isIdle = () => [...this.living].every(({ requests }) => requests.size === 0);
    await this.until('the instances have answered', () => isIdle() && this.network.late === 0);
  }

  /** As the store has it at this instant, which no client could know. */
  revisionOf = (key) => this.log.streams.get(sessionStream(key)).length - 1;

  /** Asks until the answer is truthy, for ten simulated minutes. */
  async until(what, probe) {
    const deadline = this.clock.now + PATIENCE_MS;
    for (let pause = 10; ; pause = Math.min(2 * pause, 2000)) {
      const answer = await probe();
      if (answer) return answer;
      if (this.clock.now > deadline) expect(`never ${what}`).toBe(what);
      await this.sleep(pause);
    }
  }
}

/** `redis` is a client of a real server. No simulated time passes while that is at work. */
export function inWorld(main, { redis } = {}) {
  const world = new World(redis);
  const run = async () => {
    try {
      const result = await main(world);
      expect(world.errors).toEqual([]);
      return result;
    } finally {
      for (const instance of world.living) if (instance.app) instance.crash();
    }
  };
  return world.clock.run(run, [[globalThis, 'fetch', world.model.fetch]]);
}
