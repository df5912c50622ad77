// What goes wrong in a simulation, by the throw of its dice, until it is told to stop.

import { join } from 'node:path';
import { answerAbout, spelled } from '../../support/llm-stand-in.js';
import { LEASE_MS } from './instance.js';
import { Database } from './server-code.js';

const ON_READS = { refused: 1 };
const ON_WRITES = {
  refused: 4,
  'request lost': 4,
  'reply lost': 8,
  'request late': 4,
  'crash before': 1,
  'crash after': 1,
};
/** Whatever Redis is asked, a failure may come before it has acted or after. */
const ON_REDIS = { ...ON_WRITES, refused: 20, 'reply lost': 20 };
const SPELLS = { pause: 3, cutOff: 3, crash: 1, skew: 2, loseSnapshots: 2, tearSnapshots: 2 };
/** The instances share one file of snapshots, so each also keeps finding that another has saved since it did. */
const ON_SNAPSHOTS = {
  loseSnapshots: 'UPDATE snapshots SET name = NULL',
  tearSnapshots: 'DELETE FROM pages WHERE last % 3 = 0',
};
const MODEL = { answers: 10, 'is slow': 4, hangs: 1, 'is overloaded': 2, 'says nothing': 1 };

export class Troubles {
  isOver = false;
  cutOff = new Set();

  /** `note` is told the name of each trouble, and `restart` gives an instance in place of a dead one. */
  constructor({ world, dice, instances, note, restart }) {
    Object.assign(this, { world, dice, instances, note, restart });
    world.network.delayMs = () => (dice.chance(0.03) ? dice.between(20, 200) : dice.between(0, 8));
    world.network.faultOf = (call) => this.faultOf(call);
    world.model.respond = (call) => this.respond(call);
    this.ended = Promise.all([this.castSpells(), this.replaceTheDead()]);
  }

  async stop() {
    this.isOver = true;
    await this.ended;
    this.world.network.delayMs = () => 1;
    for (const instance of this.instances) instance.skewMs = 0;
    await this.replaceTheDead();
  }

  faultOf({ instance, store, method }) {
    if (this.isOver) return undefined;
    if (this.cutOff.has(instance)) return 'refused';
    const [share, faults] =
      store === 'redis'
        ? [0.02, ON_REDIS]
        : method === 'append'
          ? [0.1, ON_WRITES]
          : [0.01, ON_READS];
    if (!this.dice.chance(share)) return undefined;
    const fault = this.dice.weighted(faults);
    this.note(`${store}: ${fault}`);
    return fault;
  }

  respond(call) {
    const how = this.isOver ? 'answers' : this.dice.weighted(MODEL);
    const summary = answerAbout(call.prompt, spelled(this.world.model.calls.indexOf(call)));
    this.note(`the model ${how}`);
    if (how === 'answers') call.answer(summary, this.dice.between(1, 500));
    if (how === 'is slow') call.answer(summary, this.dice.between(0, 2 * LEASE_MS));
    if (how === 'is overloaded') call.fail(529);
    if (how === 'says nothing') call.answer('');
  }

  /** One at a time, while the other faults go on. */
  async castSpells() {
    const { world, dice } = this;
    const spells = world.redis ? { ...SPELLS, flushRedis: 2 } : SPELLS;
    while (!this.isOver) {
      await world.sleep(dice.between(0, 2000));
      const name = dice.weighted(spells);
      this.note(name);
      const end = await this.cast(name, dice.pick(this.instances));
      if (!end) continue;
      await world.sleep(dice.between(0, 1.5 * LEASE_MS));
      end();
    }
  }

  /** Gives what ends the spell, if it lasts. */
  async cast(name, instance) {
    const { clock, redis } = this.world;
    if (name === 'pause') {
      clock.pause(instance);
      return () => clock.resume(instance);
    }
    if (name === 'cutOff') {
      this.cutOff.add(instance);
      return () => this.cutOff.delete(instance);
    }
    if (name === 'crash') instance.crash();
    if (name in ON_SNAPSHOTS) clock.after(0, undefined, () => this.harmSnapshots(name));
    if (name === 'skew') instance.skewMs = this.dice.between(-LEASE_MS, LEASE_MS);
    if (name === 'flushRedis') clock.after(0, undefined, () => redis.flushall());
  }

  async harmSnapshots(name) {
    const database = await Database.open(join(this.world.data, 'snapshots.db'), {
      synchronous: 'NORMAL',
    });
    if (database.sql(ON_SNAPSHOTS[name]).run().changes > 0) this.note(`${name} did harm`);
    database.close();
  }

  async replaceTheDead() {
    do {
      await this.world.sleep(this.dice.between(100, 600));
      for (const [at, { isDead }] of this.instances.entries())
        if (isDead) this.instances[at] = await this.restart();
    } while (!this.isOver);
  }
}
