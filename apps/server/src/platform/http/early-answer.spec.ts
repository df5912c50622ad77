import { once } from 'node:events';
import { connect } from 'node:net';
import { afterEach, expect, jest, test } from '@jest/globals';
import fastify from 'fastify';
import { hangUpOnAnswered, sendEarly } from './early-answer.js';

afterEach(() => jest.useRealTimers());

test('a refused body that outlasts its answer is still hung up on', async () => {
  const app = fastify({ forceCloseConnections: true });
  const refusing = new Promise((resolve) =>
    app.addHook('onRequest', (_, reply) => resolve({ reply })),
  );
  const { port } = new URL(await app.listen({ host: '127.0.0.1', port: 0 }));
  const caller = connect(port, '127.0.0.1').on('error', () => undefined);
  caller.write('POST / HTTP/1.1\r\nhost: here\r\ncontent-length: 1000\r\n\r\na');
  const { reply } = await refusing;
  const { socket } = reply.request.raw;

  try {
    jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
    sendEarly(reply, 'No.');
    jest.runOnlyPendingTimers();
    jest.useRealTimers();
    await once(reply.raw, 'finish');

    expect(socket.destroyed).toBe(false);
    hangUpOnAnswered(app.server);
    expect(socket.destroyed).toBe(true);
  } finally {
    caller.destroy();
    await app.close();
  }
});
