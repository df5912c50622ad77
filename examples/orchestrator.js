// Forks three explorers, each in a process of its own, compares them, and merges what they found.
//
//   anabranch serve &
//   OPENAI_API_KEY=... node examples/orchestrator.js
//
// It also reads OPENAI_BASE_URL, OPENAI_MODEL, ANABRANCH_URL and ANABRANCH_TOKEN.

import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Anabranch } from 'anabranch/client';

const { ANABRANCH_URL, ANABRANCH_TOKEN, OPENAI_MODEL = 'gpt-4.1-mini' } = process.env;
const EXPLORER = fileURLToPath(new URL('explorer.js', import.meta.url));
const SUSPECTS = ['database', 'network', 'cache'];

const anabranch = new Anabranch({ url: ANABRANCH_URL, token: ANABRANCH_TOKEN, actor: 'lead' });
const session = anabranch.session(`slow-checkout-${crypto.randomUUID()}`);
const takeTurn = (branch, prompt) =>
  promisify(execFile)(process.execPath, [EXPLORER, session.key, branch, prompt]);

console.log(`Session ${session.key}`);
const main = await session.open('main');
await main.patchState({ model: OPENAI_MODEL, system: 'You debug web services. Be brief.' });
await takeTurn('main', 'Checkout has been slow since Tuesday. What do we need to know?');
await main.checkpoint('briefed');

const explored = await Promise.allSettled(
  SUSPECTS.map(async (suspect) => {
    await main.fork(suspect, { from: 'briefed' });
    await takeTurn(suspect, `Suppose that the ${suspect} is at fault. How would we tell?`);
  }),
);

// If an explorer fails, only its own branch is left out of the merge.
const finished = [];
for (const [at, suspect] of SUSPECTS.entries()) {
  if (explored[at].status === 'rejected') {
    console.error(`${suspect} failed: ${explored[at].reason.message}`);
    continue;
  }
  const { entries, usage } = (await session.diff({ from: 'main', to: suspect })).to;
  console.log(`${suspect} (${usage.outputTokens} tokens): ${entries.at(-1).preview}`);
  finished.push(suspect);
}
if (finished.length === 0) throw new Error('No explorer finished.');

const { summary } = await main.merge(finished, { archive: true });
console.log(`\nMerged:\n${summary}`);

await takeTurn('main', 'Which should we check first?');
const { messages } = await main.context({ for: 'openai-chat' });
console.log(`\nDecision: ${messages.at(-1).content}`);
