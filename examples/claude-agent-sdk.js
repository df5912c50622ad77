// Tries two ideas side by side in forks of one Claude session, and merges what they found.
//
//   test/agents/install.sh    # in a checkout, whose own install lacks the SDK's Claude Code program
//   anabranch serve &
//   ANTHROPIC_API_KEY=... node examples/claude-agent-sdk.js

import { query } from '@anthropic-ai/claude-agent-sdk';
import { ClaudeSessionStore } from 'anabranch/claude';

const sessionStore = new ClaudeSessionStore({ project: 'example' });

async function ask(prompt, resume) {
  let result;
  for await (const message of query({ prompt, options: { sessionStore, resume, tools: [] } }))
    if (message.type === 'result') result = message;
  console.log(`> ${prompt}\n${result.result}\n`);
  return result.session_id;
}

const main = await sessionStore.conversation(await ask('Our uploads are slow. Name two causes.'));
await main.checkpoint('causes');

await ask('Forget that, and write a poem.', main.sessionId);
await main.restore('causes');

const [first, second] = [await main.fork('first'), await main.fork('second')];
await Promise.all([
  ask('How would you fix the first cause?', first.sessionId),
  ask('How would you fix the second cause?', second.sessionId),
]);

await main.merge(['first', 'second']);
await ask('Which fix should we start with?', main.sessionId);

await sessionStore.flush();
console.log(`See it with: anabranch graph --session ${main.session.key}`);
