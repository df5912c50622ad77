import { randomBytes } from 'node:crypto';

export const range = (count) => Array.from({ length: count }, (_, index) => index);

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

export const median = (values) => percentile(values, 0.5);

/** 1,000 characters of random words, which start with `at`. */
export const messageAt = (at) => ({
  role: at % 2 ? 'assistant' : 'user',
  content: `${at} ${randomBytes(500)
    .toString('hex')
    .replace(/(.{5})./g, '$1 ')}`.slice(0, 1000),
});

export async function appendInBulk(branch, from, to) {
  for (let start = from; start < to; start += 1000)
    await branch.append(range(Math.min(1000, to - start)).map((at) => messageAt(start + at)));
}

/** Runs the actions in turn, so that a noisy moment hits them all. Gives the median milliseconds of each. */
export async function interleaved(rounds, actions) {
  const times = actions.map(() => []);
  for (const round of range(rounds)) {
    for (const [at, action] of actions.entries()) {
      const began = performance.now();
      await action(round);
      times[at].push(performance.now() - began);
    }
  }
  return times.map(median);
}

export const figure = (value) =>
  Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString('en');
