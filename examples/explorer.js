// Runs one agent on one branch. orchestrator.js starts it as: node explorer.js SESSION BRANCH PROMPT

import { Anabranch } from 'anabranch/client';

const { ANABRANCH_URL, ANABRANCH_TOKEN, OPENAI_API_KEY } = process.env;
const { OPENAI_BASE_URL = 'https://api.openai.com/v1' } = process.env;
const [key, name, prompt] = process.argv.slice(2);

const anabranch = new Anabranch({ url: ANABRANCH_URL, token: ANABRANCH_TOKEN, actor: name });
const branch = await anabranch.session(key).open(name);

await branch.append([{ role: 'user', content: prompt }]);
const { state, messages } = await branch.context({ for: 'openai-chat' });

const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
  method: 'POST',
  headers: { 'content-type': 'application/json', authorization: `Bearer ${OPENAI_API_KEY}` },
  body: JSON.stringify({ model: state.model, messages }),
});
if (!response.ok)
  throw new Error(`The model answered ${response.status}: ${await response.text()}`);

const { choices, usage } = await response.json();
await branch.append([choices[0].message], { usage });
