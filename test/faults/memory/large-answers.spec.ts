// Sessions that are larger than the server's heap, read through every route.

import { createHash, randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { overHttp } from '../../support/mcp.js';
import { assistant, imageBlock, PNG, range, text, turns, user } from '../../support/messages.js';

const deployment = new Deployment();

let server;
beforeAll(async () => {
  // The young generation counts towards the heap's limit, and its default size depends on the release of Node.js.
  const NODE_OPTIONS = '--max-old-space-size=96 --max-semi-space-size=8';
  server = await deployment.spawnServer({}, { NODE_OPTIONS });
});

const urlOf = ({ key }, path) => `${server.url}/v1/sessions/${key}/${path}`;

async function read(session, path) {
  const response = await fetch(urlOf(session, path));
  const body = Buffer.from(await response.arrayBuffer());
  expect([path, response.status]).toEqual([path, 200]);
  return body;
}

const parsed = async (session, path) => JSON.parse(await read(session, path));

describe('40 prompts with an image of 1 MB, and replies of 100 kB', () => {
  const PROMPTS = 40;
  const noise = randomBytes(750_000).toString('base64');
  const image = (at) => `${PNG}${noise}${String(at).padStart(4, '0')}`;
  const reply = (at) => `${'"Quoted"\n'.repeat(10_000)}reply ${at}`;
  const exchange = (at) => [user([imageBlock(image(at)), text(`p${at}`)]), assistant(reply(at))];

  function digestOf(messages) {
    const hash = createHash('sha256');
    for (const message of messages) hash.update(JSON.stringify(message));
    return hash.digest('hex');
  }

  let session, stored;
  beforeAll(async () => {
    session = server.api.session();
    for (const at of range(PROMPTS)) await session.append(exchange(at), { format: 'anthropic' });
    stored = digestOf(range(PROMPTS).flatMap(exchange));
  });

  test.each([
    ['context', ({ messages }) => messages],
    ['context?for=anthropic', ({ messages }) => messages],
    ['messages', ({ messages }) => messages],
    ['history?limit=1000', ({ items }) => items.map(({ message }) => message).reverse()],
    ['diff?from=e0&to=main', ({ to }) => to.entries.map(({ message }) => message)],
    ['export', (messages) => messages],
  ])('%s has every message', async (path, messagesIn) => {
    expect(digestOf(messagesIn(await parsed(session, path)))).toBe(stored);
  });

  test.each(['context?for=openai-chat', 'export?format=openai-chat&as=request'])(
    '%s converts every message',
    async (path) => {
      const converted = range(PROMPTS).flatMap((at) => [
        user([
          { type: 'image_url', image_url: { url: `data:image/png;base64,${image(at)}` } },
          text(`p${at}`),
        ]),
        assistant(reply(at)),
      ]);
      expect(digestOf((await parsed(session, path)).messages)).toBe(digestOf(converted));
    },
  );

  test.each([
    'transcript?limit=1000&full=true',
    'export?as=lines',
    'export?format=claude-code',
    'export?format=markdown',
    'export?format=anabranch',
  ])('%s reaches the last reply', async (path) => {
    expect((await read(session, path)).includes(`reply ${PROMPTS - 1}`)).toBe(true);
  });

  test('the routes that show only previews read every body', async () => {
    expect((await parsed(session, 'blame')).items).toHaveLength(2 * PROMPTS);
    expect((await parsed(session, 'graph?full=true')).nodes).toHaveLength(2 * PROMPTS + 1);
    const { items } = await parsed(session, 'replay?limit=1000');
    expect(items.filter(({ move }) => move?.added.count === 2)).toHaveLength(PROMPTS);
    expect(await parsed(session, 'verify')).toMatchObject({ ok: true });
  });

  test('an MCP tool refuses to read them all, and reads the newest', async () => {
    const { call, succeed } = await overHttp(server.url, { query: { session: session.key } });
    expect(await call('diff', { from: 'e0', to: 'main' })).toMatchObject({
      isError: true,
      text: expect.stringContaining('closer together'),
    });
    expect((await succeed('diff', { from: 'main~4', to: 'main' })).to.newMessages).toBe(4);
  });

  test('the command line exports them all without a server', async () => {
    const variables = { NODE_OPTIONS: '--max-old-space-size=96' };
    const file = await deployment.succeed(`export -s ${session.key} --format openai-chat`, {
      variables,
    });
    expect(JSON.parse(file).messages).toHaveLength(2 * PROMPTS);
  });

  test('only a small answer has a length, and HEAD gets no body', async () => {
    const small = await fetch(urlOf(session, 'log'));
    expect(small.headers.get('content-length')).toBe(String((await small.text()).length));
    const large = await fetch(urlOf(session, 'context'), { method: 'HEAD' });
    expect([large.status, large.headers.get('content-length')]).toEqual([200, null]);
  });

  test('a reader that pauses holds the answer back, and a deletion then breaks its connection', async () => {
    const paused = await fetch(urlOf(session, 'context'));
    expect(paused.status).toBe(200);
    await session.call('DELETE', '');
    await expect(paused.arrayBuffer()).rejects.toThrow('terminated');
    expect(server.output.stderr + server.output.stdout).toMatch(
      /"status":200,.*"code":"session_not_found"/,
    );
  });
});

test('100 unknown blocks of 1 MB are converted', async () => {
  const session = server.api.session();
  const reply = (at) =>
    assistant([
      { type: 'server_tool_use', id: `s${at}`, name: 'web_fetch', input: {} },
      { type: 'web_fetch_tool_result', tool_use_id: `s${at}`, content: 'a page '.repeat(150_000) },
    ]);
  for (const at of range(100))
    await session.append([user(`p${at}`), reply(at)], { format: 'anthropic' });
  const { messages } = await parsed(session, 'context?for=anthropic');
  expect([messages.length, messages.at(-1)]).toEqual([200, reply(99)]);
});

test('tool inputs are converted up to one character for each 32 bytes of heap, and refused past it', async () => {
  const session = server.api.session();
  const input = { text: 'я '.repeat(250_000) };
  const write = (id) =>
    session.append(
      [
        user('Write.'),
        assistant([{ type: 'tool_use', id, name: 'write', input }]),
        user([{ type: 'tool_result', tool_use_id: id, content: 'Done.' }]),
      ],
      { format: 'anthropic' },
    );
  for (const at of range(7)) await write(`c${at}`);
  for (const provider of ['anthropic', 'openai-chat'])
    expect((await read(session, `context?for=${provider}`)).length).toBeGreaterThan(7 * 750_000);
  await write('last');
  // The second would wait for ever if the first had kept its turn.
  for (const path of ['context?for=anthropic', 'export?format=openai-chat'])
    expect(await session.refusal('GET', path)).toMatchObject({ code: 'too_large' });
});

describe('32,000 short messages', () => {
  const COUNT = 32_000;
  const AT_ONCE = 1000;

  let session;
  beforeAll(async () => {
    session = server.api.session();
    for (let from = 1; from < COUNT; from += AT_ONCE)
      await session.append(turns(AT_ONCE, { from }));
  });

  test.each([
    ['context', ({ messages }) => messages.map(({ content }) => content)],
    ['messages', ({ messages }) => messages.map(({ content }) => content)],
    ['export', (messages) => messages.map(({ content }) => content)],
    ['blame', ({ items }) => items.map(({ preview }) => preview)],
    ['diff?from=e0&to=main', ({ to }) => to.entries.map(({ preview }) => preview)],
    [
      'graph?full=true',
      ({ nodes }) =>
        nodes
          .map(({ preview }) => preview)
          .reverse()
          .slice(1),
    ],
  ])('%s has them all, in order', async (path, textsIn) => {
    const texts = textsIn(await parsed(session, path));
    expect(texts.findIndex((said, at) => said !== `m${at + 1}`)).toBe(-1);
    expect(texts).toHaveLength(COUNT);
  });

  test('a conversion of them all is refused, and one with maxTokens has the newest', async () => {
    expect(await session.refusal('GET', 'context?for=anthropic')).toMatchObject({
      code: 'too_large',
      detail: expect.stringContaining('Set "maxTokens"'),
    });
    const { messages, repairs } = await parsed(session, 'context?for=openai-chat&maxTokens=5000');
    expect(messages).toEqual(turns(messages.length, { from: COUNT - messages.length + 1 }));
    expect(messages.length).toBeGreaterThan(500);
    expect(repairs).toMatchObject([{ kind: 'trimmed', entry: 'e1' }]);
  });

  test('the blame of their summary lists them all', async () => {
    await session.compact({ summary: 'Counting.', keepTokens: 0 });
    const [{ summarizes }] = (await parsed(session, 'blame')).items;
    expect(summarizes[0].entries.length).toBeGreaterThan(COUNT - 3);
  });
});
