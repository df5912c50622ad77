import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startAgentModelStandIn } from '../support/agents/agent-model-stand-in.js';
import { Deployment } from '../support/deployment.js';
import { runExample } from '../support/agents/examples.js';
import { refusalOf } from '../support/providers/provider-rules.js';

const SUSPECTS = ['database', 'network', 'cache'];

let server, model;

beforeAll(async () => {
  server = await new Deployment().serve();
  model = await startAgentModelStandIn();
});
afterAll(() => model.close());

test('three explorers work at once and apart, and the lead is sent one summary', async () => {
  const arrived = [];
  model.respond = async ({ messages }) => {
    const suspect = SUSPECTS.find((name) => messages.at(-1).content.includes(name));
    if (!suspect) return messages.length === 2 ? 'We need traces.' : 'Check the cache.';
    // None is answered until all three have asked.
    await new Promise((go) => arrived.push(go) === 3 && arrived.forEach((each) => each()));
    return `Measure the ${suspect} latency.`;
  };
  const printed = await runExample('orchestrator.js', {
    ...model.variables,
    ANABRANCH_URL: server.url,
  });

  expect(model.requests).toHaveLength(5);
  for (const request of model.requests) expect(refusalOf('openai-chat', request)).toBeUndefined();
  const [, ...explorers] = model.requests.map(({ messages }) => messages);
  const lead = explorers.pop();
  for (const messages of explorers) expect(messages.slice(0, -1)).toEqual(lead.slice(0, 3));
  expect(lead.map(({ role }) => role).join()).toBe('system,user,assistant,user,assistant,user');

  const session = server.api.session(/^Session (.*)/.exec(printed)[1]);
  for (const suspect of SUSPECTS) {
    expect(lead[4].content).toContain(`Measure the ${suspect} latency.`);
    expect(printed).toContain(`${suspect} (10 tokens): Measure the ${suspect} latency.`);
    const { head, archived } = await session.get(`branches/${suspect}`);
    expect([archived, (await session.get(`entries/${head}`)).actor.id]).toEqual([true, suspect]);
  }
  expect(printed).toContain('Decision: Check the cache.');
});
