// Tries an idea on a branch, brings back what it found, and then undoes a wrong turn.
// Needs `anabranch serve` and OPENAI_API_KEY: node examples/openai-agents.js

import { Agent, run } from '@openai/agents';
import { AnabranchSession } from 'anabranch/openai-agents';

const agent = new Agent({ name: 'Engineer', instructions: 'Answer in two sentences.' });

async function ask(session, prompt) {
  const { finalOutput } = await run(agent, prompt, { session });
  console.log(`[${session.branch}] ${prompt}\n${finalOutput}\n`);
}

const main = new AnabranchSession(`slow-upload-${Date.now()}`);
await ask(main, 'Our uploads are slow. What could be the cause?');

const idea = await main.fork('compression');
await ask(idea, 'Would compression help?');
await main.merge(['compression']);

await main.checkpoint('informed');
await ask(main, 'Plan a rewrite in assembly.');
await main.restore('informed');

await ask(main, 'What should we try first?');
console.log(`See it: anabranch graph --session ${main.session.key}`);
