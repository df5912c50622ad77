// Failures of the store that fall between two steps of one send, which a test of the real Gateway cannot time.

import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Gate } from './gate.js';

const fence = { key: 'chat', branch: 'main', ifEpoch: 0 };
const effect = { key: 'chat', id: 'fx1' };
const context = {
  runId: 'run',
  sessionKey: 'chat',
  channelId: 'telegram',
  conversationId: 'telegram:7',
};
const HOOK_LIMIT_MS = 15_000;
const never = () => new Promise(() => undefined);

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** A gate whose run has begun, with a stand-in for the hook process that answers each step as given. */
async function gateWith(answers) {
  const steps = [];
  const all = { fence: () => ({ fence }), queue: () => ({ effect }), ...answers };
  const gate = new Gate(async (_, question) => {
    steps.push(question.step);
    return (await all[question.step]?.()) ?? {};
  });
  await gate.runs.begin('run', 'chat');
  return { gate, steps };
}

async function decisionInTime(gate) {
  let decision;
  void gate.mayReply({ payload: { text: 'Hi' } }, context).then((mayGo) => (decision = mayGo));
  await jest.advanceTimersByTimeAsync(HOOK_LIMIT_MS - 1);
  return decision;
}

test('a send whose claim fails is stopped, and its effect is cancelled', async () => {
  const { gate, steps } = await gateWith({ claim: () => ({ failed: true }) });
  expect(await decisionInTime(gate)).toBe(false);
  expect(steps).toEqual(['fence', 'queue', 'claim', 'cancel']);
});

test('a send that is queued slowly and never claimed is stopped before OpenClaw gives up on the hook', async () => {
  const queue = () => new Promise((resolve) => setTimeout(resolve, 7999, { effect }));
  const { gate } = await gateWith({ queue, claim: never });
  expect(await decisionInTime(gate)).toBe(false);
});

test('a send goes out while the store hangs, and is recorded when the store answers', async () => {
  let answer;
  const { gate, steps } = await gateWith({
    queue: () => new Promise((resolve) => (answer = resolve)),
  });
  expect(await decisionInTime(gate)).toBe(true);
  // Telegram's reports name no session, and give the chat without its prefix.
  gate.sent({ to: '7', content: 'Hi', success: true }, { channelId: 'telegram' });
  answer({ effect });
  await jest.advanceTimersByTimeAsync(0);
  expect(steps).toEqual(['fence', 'queue', 'claim', 'report']);
});

test("a stale run's text is stopped where OpenClaw names no run, and other texts are not", async () => {
  const { gate } = await gateWith({ check: () => ({ isStale: true }) });
  gate.runs.end('run', 'The oven is on.');
  await gate.runs.checkLast('chat');
  const maySend = (content) => gate.maySend({ to: '7', content }, { sessionKey: 'chat' });
  expect([await maySend('The oven is on.'), await maySend('From the operator')]).toEqual([
    false,
    true,
  ]);
});

test('reading with the message tool is no effect', async () => {
  const { gate, steps } = await gateWith({});
  expect(
    await gate.mayCall({ toolName: 'message', params: { action: 'channel-list' } }, context),
  ).toBe(true);
  expect(steps).toEqual(['fence']);
});
