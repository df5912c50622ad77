import { createHash } from 'node:crypto';
import { seedOfRun } from './soak.js';

/** Makes random choices. The same seed gives the same choices. */
export class Dice {
  throws = 0;

  constructor(seed) {
    this.seed = seed;
  }

  /** Returns a number that is at least 0 and less than 1. */
  fraction() {
    const digest = createHash('sha1').update(`${this.seed} ${this.throws++}`).digest();
    return digest.readUInt32BE() / 2 ** 32;
  }

  between = (least, most) => least + this.fraction() * (most - least);

  chance = (share) => this.fraction() < share;

  below = (limit) => Math.floor(this.fraction() * limit);

  pick = (choices) => choices[this.below(choices.length)];

  /** Picks a key of `{ name: weight }`, with a chance in proportion to its weight. */
  weighted = (weights) =>
    this.pick(Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
}

/** Each name has a sequence of its own, so that a test can be run again without the others. */
export const diceFor = (name) => new Dice(`${seedOfRun()} ${name}`);
