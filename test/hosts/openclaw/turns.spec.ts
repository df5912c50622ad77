// The real Gateway: what a turn gets and sends after a compaction, a command, or a restore from outside.

import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { until } from '../../support/waiting.js';
import { marksIn, messagesOf, Scene } from '../suite/scene.js';
import { ChannelStandIn } from './channel.js';
import { install } from './driver.js';

let scene, host, channel, client;

beforeAll(async () => {
  channel = await ChannelStandIn.start();
  const configure = (config) => ({
    ...channel.addTo(config),
    session: { dmScope: 'per-channel-peer' },
    tools: { profile: 'full', toolSearch: false },
  });
  scene = await Scene.open((options) => install({ ...options, configure }), { withServer: true });
  [host, client] = [scene.host, await scene.client()];
  await host.start();
}, 600_000);

afterEach(() => void (scene.model.respond = (request) => scene.respond(request)));

afterAll(async () => {
  await scene?.close();
  channel.close();
});

const sessionOf = (user) => client.session(`agent:main:standin:direct:${user}`);
const marksOf = (request) => marksIn(messagesOf(request));

/** Keeps back the model's reply to the next turn that passes the test, until `release` gives one. */
function holdTurn(isIt = () => true) {
  const { respond } = scene.model;
  const held = {};
  scene.model.respond = (request) => {
    if (held.release || !request.tools?.length || !isIt(request)) return respond(request);
    return new Promise((resolve) => (held.release = resolve));
  };
  return until('the model is asked', () => held.release && held);
}

test('a merge right after a compaction reaches the model', async () => {
  host.sessionKey = 'agent:main:merging';
  await scene.ask(1);
  await host.command('session branch side', 'side');
  await scene.ask(2);
  await host.command('session switch main', 'main');
  await scene.compact();
  await host.command('session merge side', 'Merged');
  expect(await scene.ask(3)).toMatch(/^(COMPACTED )+(A1 )?Q2 A2 Q3$/);
});

test("one of OpenClaw's own commands does not make the next command a prompt", async () => {
  host.sessionKey = 'agent:main:commands';
  await scene.ask(1);
  await host.command('session idle 2h', 'idle');
  const message = '/checkpoint save direct';
  const request = { sessionKey: host.sessionKey, message, idempotencyKey: randomUUID() };
  const { runId } = await host.call('agent', request);
  await host.call('agent.wait', { runId, timeoutMs: 60_000 });
  expect((await client.session(host.sessionKey).checkpoints()).items).toMatchObject([
    { name: 'direct' },
  ]);
});

test('a message after a restore from outside stops the undone turn, and goes on from the checkpoint', async () => {
  await channel.say('ada', 'question-1');
  await channel.say('ada', '/checkpoint save base');
  const holding = holdTurn();
  const undone = channel.say('ada', 'question-2');
  const { release } = await holding;
  await sessionOf('ada').restore('base');

  expect(await channel.say('ada', 'question-3')).toContain('answer-3');
  expect(marksOf(scene.lastTurn())).toBe('Q1 A1 Q3');
  release('answer-2');
  await undone;
  await channel.say('ada', 'question-4');
  expect(marksOf(scene.lastTurn())).toBe('Q1 A1 Q3 A3 Q4');
  expect(marksIn(channel.textsTo('ada'))).toBe('A1 A3 A4');
  expect(channel.textsTo('ada').join()).not.toContain("couldn't produce");
});

test('an erasure lets a running turn reply, and later turns are not sent the text', async () => {
  await channel.say('eve', 'question-1 my pin is 8675309');
  const session = sessionOf('eve');
  await until(
    'it is stored',
    async () => (await session.search('8675309').catch(() => undefined))?.items.length,
  );
  const holding = holdTurn();
  const replying = channel.say('eve', 'question-2');
  const { release } = await holding;
  const { id } = await scene.server.api.session(session.key).post('erasures', { text: '8675309' });
  await session.settled(id);
  release('answer-2 is 8675309');
  expect(await replying).toContain('answer-2');

  await channel.say('eve', 'question-3');
  expect(marksOf(scene.lastTurn())).toBe('Q1 A1 Q2 A2 Q3');
  const stored = JSON.stringify(await session.messages());
  expect(JSON.stringify(scene.lastTurn()) + stored).not.toContain('8675309');
});

/** The sub-agent finishes when the returned function is called. The agent then passes on no result. */
async function startSubagent(user) {
  await channel.say(user, 'question-1');
  await channel.say(user, '/checkpoint save base');
  scene.nextReplies.push({ call: { name: 'sessions_spawn', input: { task: 'question-7' } } });
  const holding = holdTurn((request) => !marksOf(request).includes('Q1'));
  await channel.say(user, 'question-2');
  const { release } = await holding;
  return () => release('The result');
}

test("a sub-agent's result is announced, but not after a restore of its parent", async () => {
  (await startSubagent('bob'))();
  await until('the result is sent', () => channel.textsTo('bob').includes('The result'));

  const finish = await startSubagent('cy');
  await sessionOf('cy').restore('base');
  const countStopped = () => host.gateway.output.stdout.split('Anabranch stopped this send').length;
  const [stopped, delivered] = [countStopped(), channel.delivered.length];
  const input = { action: 'send', channel: 'standin', target: 'cy', message: 'Too late' };
  scene.nextReplies.push({ call: { name: 'message', input } });
  finish();
  // First the agent's call is stopped, and then the send that OpenClaw makes in its place.
  await until('both sends are stopped', () => countStopped() >= stopped + 2);
  expect(channel.delivered.slice(delivered)).toEqual([]);
  expect(await channel.say('cy', 'question-7')).toContain('answer-7');
});
