import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { MAX_CHATS, ChatStates } from './chat-states.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const chatOf = (sessionKey) => ({
  scope: { agentId: 'main', sessionKey },
  entry: () => ({ status: 'running' }),
});

test('beyond the limit, idle chats are handed over and forgotten, but none that is in use', () => {
  const forgotten = [];
  const states = new ChatStates(({ chat }) => forgotten.push(chat.scope.sessionKey));
  const all = Array.from({ length: MAX_CHATS + 2 }, (_, key) => states.of(chatOf(key)));
  expect(forgotten).toEqual([]);
  expect(states.latest()).toEqual(all.slice(2));

  all[1].isRunning = true;
  all[2].queue = Promise.resolve();
  jest.advanceTimersByTime(3_600_000);
  for (let uses = 0; uses < 10; uses++) states.of(chatOf(0));
  expect(forgotten).toEqual([3, 4]);
  expect(states.of(chatOf(1))).toBe(all[1]);
});
