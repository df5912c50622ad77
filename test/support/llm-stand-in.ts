// A stand-in for a model's server, which speaks just enough of both providers' protocols.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { until } from './waiting.js';

const openAiAnswer = (text, cutOff) => ({
  id: 'stand-in',
  choices: [
    { message: { role: 'assistant', content: text }, finish_reason: cutOff ? 'length' : 'stop' },
  ],
});

const anthropicAnswer = (text, cutOff) => ({
  type: 'message',
  id: 'stand-in',
  content: [{ type: 'text', text }],
  stop_reason: cutOff ? 'max_tokens' : 'end_turn',
  usage: { input_tokens: 1, output_tokens: 1 },
});

/** It answers nothing by itself: a test takes each call and decides. */
export async function startLlmStandIn() {
  const untaken = [];
  const server = createServer(async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const answerOf = request.url.endsWith('/messages') ? anthropicAnswer : openAiAnswer;
    untaken.push({
      path: request.url,
      headers: request.headers,
      closed: once(response, 'close'),
      body: await json(request),
      answer: (text, { cutOff = false } = {}) => send(200, answerOf(text, cutOff)),
      fail: (status, message) => send(status, { type: 'error', error: { type: 'x', message } }),
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    untaken,
    settings: (provider = 'openai-compatible') => ({
      LLM_PROVIDER: provider,
      LLM_MODEL: 'stand-in',
      LLM_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
      LLM_API_KEY: 'dummy-key',
    }),
    nextCall: () => until('the model is called', () => untaken.shift()),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
