import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { range, user } from '../../support/messages.js';

const MiB = 1024 * 1024;

let server;
let session;
beforeAll(async () => {
  server = await new Deployment().serve();
  session = server.api.session();
  await session.append([user('a')]);
});

/** `fetch` would not let a test set these headers. No body is sent. */
async function withHeaders(method, path, headers) {
  const sent = request(server.url + path, { method, headers });
  sent.flushHeaders();
  const [response] = await once(sent, 'response');
  const body = await json(response);
  sent.destroy();
  return { status: response.statusCode, ...body };
}

const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

describe('bad input is refused with its cause, and changes nothing', () => {
  test.each([
    ['an unknown field', 'POST', 'messages', { messages: [user('a')], brnach: 'x' }, '"brnach"'],
    ['an unknown parameter', 'GET', 'context?reff=main', undefined, '"reff"'],
    ['a repeated parameter', 'GET', 'context?ref=a&ref=b', undefined, 'more than once'],
    ['no messages', 'POST', 'messages', {}, '"messages" is missing'],
    ['empty messages', 'POST', 'messages', { messages: [] }, 'empty'],
    ['a null fence', 'POST', 'restore/e0', { ifVersion: null }, '"ifVersion"'],
    ['a fence as text', 'POST', 'restore/e0', { ifEpoch: '0' }, '"ifEpoch"'],
    ['too few meta', 'POST', 'messages', { messages: [user('a')], meta: [] }, '"meta" has 0'],
    ['cut-off JSON', 'POST', 'messages', '{"messages":[{"role"', 'ends too early'],
    ['an array as the body', 'POST', 'messages', [user('a')], 'JSON object'],
    ['Latin-1', 'POST', 'messages', Buffer.from('{"messages":["é"]}', 'latin1'), 'UTF-8'],
    ['an unknown state field', 'PATCH', 'state', { state: { modle: 'm' } }, '"modle"'],
    ['a page too long', 'GET', 'log?limit=1001', undefined, '"limit"'],
    ['a made-up cursor', 'GET', 'log?cursor=abc', undefined, '"cursor"'],
    ['a time without offset', 'GET', 'context?ref=main@2026-01-01T10:00', undefined, 'offset'],
  ])('%s', async (_, method, path, body, cause) => {
    const problem = await session.refusal(method, path, body);
    expect(problem).toMatchObject({ status: 400, code: 'invalid_request' });
    expect(problem.detail).toContain(cause);
    expect((await session.get('')).revision).toBe(1);
  });

  test('a form post, which a page could send without asking', async () => {
    const headers = { 'content-type': 'text/plain' };
    const answer = await server.api.send('POST', '/v1/sessions/a/messages', '{}', headers);
    expect(answer.status).toBe(415);
    expect(answer.headers.get('content-type')).toContain('application/problem+json');
  });
});

describe('each limit holds exactly', () => {
  const ofBytes = (bytes) => JSON.stringify(user('x'.repeat(bytes - 28)));

  test.each([
    ['a message of 32 MiB', (over) => [ofBytes(32 * MiB + over)]],
    ['10,000 messages', (over) => range(10_000 + over).map((at) => JSON.stringify(user(`${at}`)))],
    ['nesting of 256', (over) => [`{"role":"user","content":"","x":${nested(255 + over)}}`]],
  ])('%s', async (_, texts) => {
    const fresh = server.api.session();
    const problem = await fresh.refusal('POST', 'messages', `{"messages":[${texts(1)}]}`);
    expect(problem).toMatchObject({ status: 413, code: 'too_large' });
    await fresh.appendTexts(texts(0));
    expect((await fresh.texts()).join() === texts(0).join()).toBe(true);
    expect((await fresh.get('verify')).ok).toBe(true);
  });

  test('a request over 64 MiB is refused before it is read', async () => {
    const headers = { 'content-type': 'application/json', 'content-length': 64 * MiB + 1 };
    const problem = await withHeaders('POST', '/v1/sessions/a/messages', headers);
    expect(problem).toMatchObject({ status: 413, code: 'too_large' });
  });
});

describe('a web page cannot reach the server', () => {
  test.each([
    [{ host: 'rebound.example' }, 403],
    [{ host: '127.0.0.1.rebound.example' }, 403],
    [{ origin: 'https://elsewhere.example' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:1', origin: 'http://localhost:2' }, 403],
    [{ host: 'localhost:1', origin: 'http://localhost:1' }, 200],
  ])('%j gets %d', async (headers, status) => {
    expect((await withHeaders('GET', '/v1/sessions', headers)).status).toBe(status);
  });
});

test('the API reference is served, with its script', async () => {
  expect(await (await fetch(`${server.url}/docs`)).text()).toContain('Anabranch API');
  expect((await fetch(`${server.url}/docs/swagger-ui-bundle.js`)).status).toBe(200);
});
