// A stand-in for a model's server. It speaks both providers' protocols, and refuses what they refuse.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { estimateText } from '#formats';
import { refusalOf } from './providers/provider-rules.js';
import { until } from './waiting.js';

const KEY = 'dummy-key';

const PROTOCOLS = {
  '/v1/chat/completions': {
    provider: 'openai-compatible',
    isAllowed: (headers) => headers.authorization === `Bearer ${KEY}`,
    misfit: ({ model, max_tokens }) =>
      model === 'reasoner' && max_tokens !== undefined
        ? "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        : undefined,
    tooLong: "This model's maximum context length is exceeded.",
    answer: (text, cutOff, input, output, reason) => ({
      id: 'stand-in',
      choices: [
        {
          message: { role: 'assistant', content: text },
          finish_reason: reason ?? (cutOff ? 'length' : 'stop'),
        },
      ],
      usage: { prompt_tokens: input, completion_tokens: output },
    }),
  },
  '/v1/messages': {
    provider: 'anthropic',
    isAllowed: (headers) => headers['x-api-key'] === KEY && 'anthropic-version' in headers,
    misfit: ({ max_tokens }) => (max_tokens >= 1 ? undefined : 'max_tokens: Field required'),
    tooLong: 'prompt is too long',
    answer: (text, cutOff, input, output, reason) => ({
      type: 'message',
      id: 'stand-in',
      content: [{ type: 'text', text }],
      stop_reason: reason ?? (cutOff ? 'max_tokens' : 'end_turn'),
      usage: { input_tokens: input, output_tokens: output },
    }),
  },
};

export const PROVIDERS = Object.values(PROTOCOLS).map(({ provider }) => provider);

/** A word for a number. The checks would take out a number that the record lacks. */
export const spelled = (number) =>
  `z${String(number).replace(/\d/g, (digit) => 'bcdfghjkmn'[digit])}`;

/** An answer that passes the checks, since it uses words of the record, and that `mark` tells from others. */
export function answerAbout(prompt, mark) {
  const record = prompt.slice(prompt.indexOf('The record starts here'));
  const [, word = 'it'] = /> \W*(\w{1,40})/.exec(record) ?? [];
  return `The work on ${word} succeeded, ${mark}.`;
}

const textIn = (content = '') =>
  typeof content === 'string' ? content : content.map(({ text }) => text).join('\n');

/** A call stalls until a test takes it with `nextCall`, unless the test has set `respond`. */
export async function startLlmStandIn() {
  const standIn = {
    reset() {
      Object.assign(standIn, { calls: [], untaken: [], refused: [] });
      Object.assign(standIn, { respond: undefined, window: Infinity });
    },
    settings: (provider = 'openai-compatible') => ({
      LLM_PROVIDER: provider,
      LLM_MODEL: 'stand-in',
      LLM_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
      LLM_API_KEY: KEY,
    }),
    nextCall: () => until('the model is called', () => standIn.untaken.shift()),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };

  const server = createServer(async (request, response) => {
    const send = (status, body, headers) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    const fail = (status, message, headers) =>
      send(status, { type: 'error', error: { type: 'stand_in_error', message } }, headers);
    const refuse = (status, message) => standIn.refused.push(message) && fail(status, message);

    const closed = once(response, 'close');
    const protocol = PROTOCOLS[request.url];
    if (!protocol) return refuse(404, 'no such route');
    if (!protocol.isAllowed(request.headers)) return refuse(401, 'invalid key');
    // A caller can be killed in the middle of its request.
    const body = await json(request).catch(() => ({}));
    const misfit = refusalOf(protocol.provider, body) ?? protocol.misfit(body);
    if (misfit) return refuse(400, misfit);
    const prompt = [body.system, ...body.messages.map(({ content }) => content)]
      .map(textIn)
      .join('\n');
    const input = estimateText(prompt);
    if (input + (body.max_tokens ?? body.max_completion_tokens) > standIn.window)
      return refuse(400, protocol.tooLong);

    const call = {
      body,
      prompt,
      closed,
      fail,
      answer: (text, { cutOff = false, read = input, reason } = {}) =>
        send(200, protocol.answer(text, cutOff, read, estimateText(text), reason)),
      breakOff: () => response.writeHead(200).write('{"id":', () => response.destroy()),
    };
    standIn.calls.push(call);
    if (standIn.respond) standIn.respond(call);
    else standIn.untaken.push(call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  standIn.reset();
  return standIn;
}
