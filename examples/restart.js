// Does three steps, and skips those that an earlier run has stored. It needs no model.
//
//   anabranch serve &
//   node examples/restart.js --crash
//   node examples/restart.js
//
// It also reads ANABRANCH_URL and ANABRANCH_TOKEN. docs/recipes/restart.md explains it.

import { Anabranch } from 'anabranch/client';

const { ANABRANCH_URL: url, ANABRANCH_TOKEN: token } = process.env;
const STEPS = ['Copied the users table.', 'Copied the orders table.', 'Rebuilt the indexes.'];

const main = await new Anabranch({ url, token, actor: 'migrator' }).session('migration').open();

// Every run sends the task, but the idempotency key makes the server store it only once.
await main.append([{ role: 'user', content: 'Migrate the database.' }], { idempotencyKey: 'task' });

const { messages } = await main.context();
const done = messages.filter(({ role }) => role === 'assistant').length;
console.log(`${done} of ${STEPS.length} steps were already done.`);

for (const step of STEPS.slice(done)) {
  await main.append([{ role: 'assistant', content: step }]);
  console.log(step);
  if (process.argv.includes('--crash')) process.exit(1);
}
