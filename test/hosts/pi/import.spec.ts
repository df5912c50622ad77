// After each step of a session of the real pi, an import of its log must give pi's next request.

import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startAgentModelStandIn } from '../../support/agents/agent-model-stand-in.js';
import { Deployment, words } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { piHome, startPi } from './process.js';
import { stepsOf } from '../requests.js';

let model, home, pi, deployment, server;
beforeAll(async () => {
  model = await startAgentModelStandIn();
  home = piHome(model);
  writeFileSync(join(home, 'settings.txt'), 'password=hunter2');
  pi = startPi(home);
  deployment = new Deployment();
  server = await deployment.spawnServer();
});
afterAll(() => model.close());

const anabranch = (line) => deployment.succeed(line, { settings: { URL: server.url } });

/** Each of pi's files has a session of its own, into which it is imported again as it grows. */
async function imported(file) {
  const key = basename(file, '.jsonl');
  await anabranch(`import ${file} --session ${key}`);
  const session = server.api.session(key);
  expect((await session.all('branches')).map(({ name }) => name)).toEqual(['main']);
  return session;
}

/** Whether a tool is `strict` is a matter of pi's provider, and not in its log. */
const comparable = (request) => ({
  steps: stepsOf(request),
  tools: request.tools.map(({ function: { name, description, parameters } }) => ({
    name,
    description,
    parameters,
  })),
});

/** Gives the request as text. */
async function expectNextRequest(tool, session) {
  const context = await session.get('context', { for: 'openai-chat' });
  const prompt = `question ${model.requests.length}`;
  await tool.prompt(prompt);
  const messages = [...context.messages, { role: 'user', content: prompt }];
  expect(comparable({ ...context, messages })).toEqual(comparable(model.requests.at(-1)));
  expect(context.repairs).toEqual([]);
  return JSON.stringify(model.requests.at(-1));
}

const compared = async () => expectNextRequest(pi, await imported(await pi.file()));

async function turn(prompt, ...replies) {
  model.script = replies;
  await pi.prompt(prompt);
}

test('turns, with a tool call that works and one that fails', async () => {
  await turn(
    'Read the settings.',
    { text: 'Reading.', call: { name: 'read', input: { path: 'settings.txt' } } },
    { call: { name: 'bash', input: { command: 'echo broken; exit 3' } } },
    'Both have run.',
  );
  expect(await compared()).toMatch(/hunter2.*broken/);
});

test("the user's own commands, and an extension's message", async () => {
  await pi.ask('bash', { command: 'echo listed; exit 2' });
  await pi.ask('bash', { command: 'true' });
  await pi.ask('bash', { command: 'echo private', excludeFromContext: true });
  await pi.command('note', 'A note of the extension.');
  const request = await compared();
  expect(request).toMatch(/listed.*A note of the extension/);
  expect(request).not.toContain('echo private');
});

/** Without a summary, pi writes nothing when it goes back. Its next line is the first to show it. */
async function goBack(id, summary) {
  model.script = summary ? [summary] : [];
  await pi.command('go', { id, summarize: summary !== undefined });
  if (!summary) await turn('Try another way.', 'Another way.');
}

test.each([false, true])('a rewind, with a summary: %s', async (summarize) => {
  await turn('Find a base.', 'The base.');
  await turn('Try a detour.', 'A dead end.');
  await imported(await pi.file());
  await goBack(await pi.idOf('The base.'), summarize ? 'The detour led nowhere.' : undefined);
  const request = await compared();
  expect(request).not.toContain('A dead end.');
  expect(request.includes('The detour led nowhere.')).toBe(summarize);
});

test('edits of earlier messages, and a rewind to before them', async () => {
  await turn('Guess.', 'A wrong guess.');
  const guess = await pi.idOf('A wrong guess.');
  await pi.command('edit-after-turn', [
    { targetId: await pi.idOf('hunter2'), replacement: { content: '[hidden]' } },
    { targetId: guess, replacement: null },
  ]);
  await turn('Tidy up.', 'Tidied.');
  const tidied = await pi.idOf('Tidied.');
  expect(await compared()).not.toMatch(/hunter2|A wrong guess/);

  await goBack(tidied);
  expect(await compared()).toMatch(/hunter2.*A wrong guess/);
});

test('a fork', async () => {
  const original = await pi.file();
  await pi.ask('fork', { entryId: await pi.idOf('Guess.') });
  expect(await pi.file()).not.toBe(original);
  expect(await compared()).not.toContain('Guess.');
});

test('a change of the prompt and the tools', async () => {
  await pi.command('instruct', { rule: 'Answer in verse.', tools: ['read', 'grep'] });
  await turn('Go on.', 'Going on.');
  expect(await compared()).toContain('Answer in verse.');
  expect(model.requests.at(-1).tools.map((tool) => tool.function.name)).toEqual(['read', 'grep']);
});

test('a compaction, and an edit of a message that it has kept', async () => {
  await turn('Say something long. '.repeat(10), 'Kept words.');
  model.script = ['The story so far.'];
  await pi.ask('compact');
  const request = await compared();
  expect(request).toMatch(/Answer in verse.*The story so far.*Kept words/);
  expect(request).not.toContain('hunter2');

  const edit = { targetId: await pi.idOf('Kept words.'), replacement: { content: 'Other words.' } };
  await pi.command('edit-after-turn', [edit]);
  await turn('Tidy up.', 'Tidied.');
  expect(await compared()).toContain('Other words.');
});

test('a new session', async () => {
  await pi.ask('new_session');
  await turn('Start again.', 'Started.');
  expect(await compared()).not.toContain('The story so far');
});

test.each([
  ['summarize', false],
  ['verbatim', false],
  ['verbatim', true],
])('pi resumes from the export of a merge (%s), compacted: %s', async (strategy, isCompacted) => {
  await pi.ask('new_session');
  await pi.ask('set_model', { provider: 'mock', modelId: 'm2' });
  await turn('The main task.', 'Begun.');
  const file = await pi.file();
  const session = await imported(file);
  await session.fork('side');
  const read = { call: { name: 'read', input: { path: 'settings.txt' } } };
  await turn('Look on the side.', read, 'The port is 8080.');
  const edit = { targetId: await pi.idOf('hunter2'), replacement: { content: '[hidden]' } };
  await pi.command('edit-after-turn', [edit]);
  await turn('Tidy up.', 'Tidied.');
  await anabranch(`import ${file} --session ${session.key} --branch side`);
  await session.merge(['side'], { strategy });
  if (isCompacted) await session.compact({ keepTokens: 20 });

  const out = join(scratchFolder(), `${strategy}-${isCompacted}.jsonl`);
  const { command } = JSON.parse(
    await anabranch(`export --session ${session.key} --out ${out} --json`),
  );
  expect(command).toBe(`pi --session ${out}`);
  expect(readFileSync(out, 'utf8')).not.toContain('hunter2');
  const resumed = startPi(home, words(command).slice(1));
  const request = await expectNextRequest(resumed, session);
  // A compaction's summary gives the outcome before the task.
  expect(request).toMatch(isCompacted ? /The main task/ : /The main task.*The port is 8080/);
  expect(request).toContain('The port is 8080');
  expect(model.requests.at(-1).model).toBe('m2');
  await expectNextRequest(resumed, await imported(out));
  await resumed.end();
});
