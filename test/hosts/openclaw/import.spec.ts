// After each step of a session of the real OpenClaw, an import of its store must give its next request.

import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openPrivateCopy } from '#sqlite';
import { startAgentModelStandIn } from '../../support/agents/agent-model-stand-in.js';
import { Deployment, words } from '../../support/deployment.js';
import { fingerprintsOfFiles } from '../../support/logs/file-contents.js';
import { scratchFolder } from '../../support/folders.js';
import { assistant, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';
import { installOpenClaw } from './gateway.js';
import { stepsOf } from '../requests.js';
import { TOOLS_NODE } from '../tools.js';

const MAIN = 'agent:main:main';
const NODES = [process.execPath, TOOLS_NODE];

let model, openClaw, gateway, api, cli;
beforeAll(async () => {
  model = await startAgentModelStandIn();
  openClaw = await installOpenClaw(scratchFolder(), model.url);
  writeFileSync(join(openClaw.workspace, 'long.txt'), 'A line of the long file.\n'.repeat(200));
  const server = await new Deployment().spawnServer();
  [api, cli] = [server.api, new Deployment({ URL: server.url })];
  gateway = await openClaw.startGateway();
}, 600_000);
afterAll(() => model.close());

async function turn(sessionKey, message, ...replies) {
  model.script = replies;
  const idempotencyKey = randomUUID();
  const { runId } = await gateway.call('chat.send', { sessionKey, message, idempotencyKey });
  const { status } = await gateway.call('agent.wait', { runId, timeoutMs: 240_000 });
  expect(status).toBe('ok');
}

async function idOf(prompt) {
  const { messages } = await gateway.call('chat.history', { sessionKey: MAIN });
  return messages.find(({ content }) => content === prompt).__openclaw.id;
}

async function importStore(node = process.execPath) {
  cli.node = [node];
  const answer = JSON.parse(await cli.succeed(`import ${openClaw.store} --json`));
  const items = answer.items ?? [answer];
  for (const { branch, report } of items) {
    expect(branch).toBe('main');
    expect(report.warnings ?? []).toEqual([]);
  }
  expect(answer.skipped ?? []).toEqual([]);
  return items;
}

/** Takes out of a request what OpenClaw makes anew each time, and does not store. */
function withoutAdditions(request) {
  const [system, ...steps] = stepsOf(request);
  // The system prompt is built from the workspace and the configuration.
  expect(system).toHaveProperty('system');
  // A last message lists the processes and sub-agents that are running.
  expect(steps.pop().user).toMatch(/^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>/);
  // The first message ends with a line about the host and the model.
  steps[0].user = steps[0].user.replace(/\n\n?Runtime: agent=main \|.*$/, '');
  // Each prompt starts with its time, in the time zone of the configuration.
  const time = /^\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d UTC\] /;
  return steps.map((step) => (step.user ? { user: step.user.replace(time, '') } : step));
}

/** For this provider, OpenClaw sends only the letters and digits of a call's id. */
const withSentId = (step) => (step.id ? { ...step, id: step.id.replace(/[^a-z\d]/gi, '') } : step);

/** Gives the request as text. */
async function expectNextRequest(session, send) {
  const { messages, repairs } = await session.get('context', { for: 'openai-chat' });
  const prompt = `Question ${model.requests.length}`;
  await send(prompt);
  const sent = withoutAdditions(model.requests.at(-1));
  expect([...stepsOf({ messages }).map(withSentId), { user: prompt }]).toEqual(sent);
  expect(repairs).toEqual([]);
  return JSON.stringify(sent);
}

async function compared(key = MAIN) {
  await importStore();
  return expectNextRequest(api.session(key), (prompt) => turn(key, prompt));
}

const reading = (path) => ({ call: { name: 'read', input: { path } } });

test('turns, with a long result and a call that fails', async () => {
  await turn(MAIN, 'Hello.', 'Hello to you.');
  const first = { text: 'Reading.', ...reading('long.txt') };
  await turn(MAIN, 'Read both files.', first, reading('missing.txt'), 'One is missing.');
  expect(await compared()).toMatch(/the long file.*File not found/);

  const copy = await openPrivateCopy(openClaw.store);
  const packed = [...copy.rows('SELECT seq FROM transcript_events WHERE event_json IS NULL')];
  copy.close();
  expect(packed).not.toEqual([]);
});

test('a silent reply, an injected reply and a command', async () => {
  await turn(MAIN, 'Say nothing.', 'NO_REPLY', 'If you insist.');
  await gateway.call('chat.inject', { sessionKey: MAIN, message: 'An injected reply.' });
  await turn(MAIN, '/status');
  expect(await compared()).not.toMatch(/NO_REPLY|injected|status"/);
});

test.each([
  ['nothing', 'NO_REPLY', false],
  ['news', 'The oven is on.', true],
])('a heartbeat that has %s to report', async (_, answer, isKept) => {
  model.script = [reading('long.txt'), answer];
  await gateway.call('wake', { mode: 'now', text: `Look, and say: ${answer}` });
  await until('the heartbeat has been answered', () => model.script.length === 0);
  // A turn waits for the heartbeat to end.
  await turn(MAIN, 'Back again.');
  expect((await compared()).includes('[OpenClaw heartbeat poll]')).toBe(isKept);
});

test('a fork', async () => {
  const fork = { sessionKey: MAIN, entryId: await idOf('Say nothing.') };
  const { sessionKey } = await gateway.call('sessions.fork', fork);
  // Otherwise the model is asked for a title, in a request of its own.
  await gateway.call('sessions.patch', { key: sessionKey, label: 'The fork' });
  const request = await compared(sessionKey);
  expect(request).toContain('One is missing.');
  expect(request).not.toContain('Say nothing.');
  expect(await api.session(sessionKey).get('')).toMatchObject({ title: 'The fork' });
});

test('a rewind, and a switch back to the branch that it left', async () => {
  await turn(MAIN, 'Try a detour.', 'A dead end.');
  await importStore();
  await gateway.call('sessions.rewind', { sessionKey: MAIN, entryId: await idOf('Try a detour.') });
  const { report } = (await importStore()).find(({ session }) => session === MAIN);
  expect(report).toMatchObject({ added: 1, notes: [{ kind: 'rewind' }] });
  expect(await compared()).not.toContain('A dead end.');

  const { branches } = await gateway.call('sessions.branches.list', { sessionKey: MAIN });
  const { leafEntryId } = branches.find(({ active }) => !active);
  await gateway.call('sessions.branches.switch', { sessionKey: MAIN, leafEntryId });
  expect(await compared()).toContain('A dead end.');
});

test('imports while OpenClaw writes', async () => {
  let isImporting = true;
  const writing = (async () => {
    while (isImporting) await turn(MAIN, 'Keep talking.');
  })();
  try {
    for (const node of NODES) await importStore(node);
  } finally {
    isImporting = false;
    await writing;
  }
  expect(await compared()).toContain('Keep talking.');
});

test('a compaction', async () => {
  model.script = ['The story so far.'];
  await gateway.call('sessions.compact', { key: MAIN });
  const request = await compared();
  expect(request).toContain('The story so far.');
  expect(request).not.toContain('Hello to you.');
});

test('a trajectory', async () => {
  const options = ['--session-key', MAIN, '--workspace', openClaw.workspace, '--json'];
  const { outputDir } = JSON.parse(await openClaw.run('sessions', 'export-trajectory', ...options));
  const { items } = JSON.parse(await cli.succeed(`import ${outputDir} --json`));
  expect(items).toMatchObject([{ file: join(outputDir, 'session-branch.json') }]);
  await expectNextRequest(api.session(items[0].session), (prompt) => turn(MAIN, prompt));
});

test('a reset, and a rewind to before it, which OpenClaw ignores', async () => {
  await turn(MAIN, 'Before the reset.');
  const entryId = await idOf('Before the reset.');
  await gateway.call('sessions.reset', { key: MAIN });
  expect(JSON.parse(await compared())).toHaveLength(1);

  await gateway.call('sessions.rewind', { sessionKey: MAIN, entryId });
  expect(JSON.parse(await compared())).toHaveLength(3);
  expect(JSON.parse(await compared())).toHaveLength(5);
});

test('a compaction that only drops the first entries', async () => {
  await turn(MAIN, 'The last words.', 'They stay.');
  await importStore();
  await gateway.call('sessions.compact', { key: MAIN, maxLines: 3 });
  expect(await compared()).toMatch(/^\[{"user":"The last words\."}/);
});

test('the store of a stopped OpenClaw is left as it is', async () => {
  await gateway.stop();
  const before = fingerprintsOfFiles(dirname(openClaw.store));
  for (const node of NODES) await importStore(node);
  expect(fingerprintsOfFiles(dirname(openClaw.store))).toEqual(before);
});

test('OpenClaw resumes from the export of a merged branch', async () => {
  const session = api.session(MAIN);
  for (const [strategy, finding] of [
    ['summarize', 'The port is 8080.'],
    ['verbatim', 'The host is staging-7.'],
  ]) {
    await session.fork(strategy);
    await session.append([user('Look on the side.'), assistant(finding)], { branch: strategy });
    await session.merge([strategy], { strategy });
  }
  const folder = join(openClaw.state, 'agents/main/sessions/');
  const exported = await cli.succeed(`export --session ${MAIN} --out ${folder} --json`);
  const { command, note } = JSON.parse(exported);
  const [program, ...args] = words(command);
  expect(program).toBe('openclaw');
  await openClaw.run(...args);

  const [key] = /agent:main:[\w-]+/.exec(note);
  const send = (prompt) =>
    openClaw.run('agent', '--local', '--session-key', key, '--message', prompt);
  expect(await expectNextRequest(session, send)).toMatch(/The last words.*8080.*staging-7/);
}, 600_000);
