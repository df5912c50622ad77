import { randomBytes } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const range = (count) => Array.from({ length: count }, (_, index) => index);

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

export const median = (values) => percentile(values, 0.5);

/** Returns a message of 1,000 characters of random words, which starts with the number `at`. */
export const messageAt = (at) => ({
  role: at % 2 ? 'assistant' : 'user',
  content: `${at} ${randomBytes(500)
    .toString('hex')
    .replace(/(.{5})./g, '$1 ')}`.slice(0, 1000),
});

export const shortMessageAt = (at) => ({
  role: at % 2 ? 'assistant' : 'user',
  content: `This is message ${at} of the conversation.`,
});

export async function appendInBulk(branch, from, to, messageOf = messageAt) {
  for (let start = from; start < to; start += 1000)
    await branch.append(range(Math.min(1000, to - start)).map((at) => messageOf(start + at)));
}

export async function timed(action) {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

/** Runs the actions in turn, so that noise affects them all alike. Returns the median milliseconds of each. */
export async function interleaved(rounds, actions, roundsPerTurn = 1) {
  const times = actions.map(() => []);
  for (let first = 0; first < rounds; first += roundsPerTurn) {
    for (const [at, action] of actions.entries()) {
      for (const round of range(Math.min(roundsPerTurn, rounds - first)))
        times[at].push(await timed(() => action(first + round)));
    }
  }
  return times.map(median);
}

export const figure = (value) =>
  Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString('en');

export function printRow(...cells) {
  const texts = cells.map((cell) => (typeof cell === 'number' ? figure(cell) : cell));
  console.log(`| ${texts.join(' | ')} |`);
}

export const sizeOfFolder = (folder, prefix = '') =>
  readdirSync(folder)
    .filter((file) => file.startsWith(prefix))
    .reduce((sum, file) => sum + statSync(join(folder, file)).size, 0);
