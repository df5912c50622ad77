// Gives each of three workers a branch, and merges their findings. It needs no model.
//
//   anabranch serve &
//   node examples/fan-out.js
//
// It also reads ANABRANCH_URL and ANABRANCH_TOKEN. docs/recipes/fan-out.md explains it.

import { Anabranch } from 'anabranch/client';

const { ANABRANCH_URL: url, ANABRANCH_TOKEN: token } = process.env;
const key = `slow-checkout-${crypto.randomUUID()}`;
const open = (actor, branch) => new Anabranch({ url, token, actor }).session(key).open(branch);

// Fixed replies take the place of a model. explorer.js shows a worker that calls one.
const FINDINGS = {
  database: 'The database is not the cause: the slowest query takes 12 ms.',
  network: 'The network is not the cause: no packets are lost.',
  cache: 'The cache is the cause: its hit rate fell from 97% to 4% on Tuesday.',
};

async function explore(suspect) {
  const branch = await open(`${suspect}-worker`, suspect);
  await branch.append([{ role: 'user', content: `Check the ${suspect}.` }]);
  await branch.append([{ role: 'assistant', content: FINDINGS[suspect] }]);
}

const main = await open('lead', 'main');
await main.append([{ role: 'user', content: 'Checkout has been slow since Tuesday. Why?' }]);
await main.checkpoint('briefed');

const suspects = Object.keys(FINDINGS);
for (const suspect of suspects) await main.fork(suspect, { from: 'briefed' });
await Promise.all(suspects.map(explore));

const { summary } = await main.merge(suspects, { archive: true });
console.log(`Session ${key}\n\n${summary}`);
