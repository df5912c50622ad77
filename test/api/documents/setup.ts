// For the tests of formats that save a conversation as one JSON value. Importing this gives a test file a server.

import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { importInto, rendered, TARGETS } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

export async function imported(document, session = api.session(), query = {}) {
  const file = typeof document === 'string' ? document : JSON.stringify(document);
  const { report, ...answer } = await importInto(session, file, query);
  return { session, report, warnings: report.warnings ?? [], ...answer };
}

export const refusal = (document, session = api.session(), query = '') =>
  api
    .session(session.key, { 'content-type': 'application/octet-stream' })
    .refusal('POST', `import${query}`, JSON.stringify(document));

/** The context for OpenAI, with a line for each message, such as `tool ID: TEXT`. */
export async function dialogue(session, ref = 'main') {
  const { messages } = await rendered(session, 'openai-chat', { ref });
  return messages.map(({ role, content, tool_calls: calls = [], tool_call_id: id }) => {
    const texts =
      typeof content === 'string' ? [content] : (content ?? []).map((b) => b.text ?? b.type);
    const called = calls.map(({ id, function: f }) => `${id}=${f.name}(${f.arguments})`);
    return `${role}${id ? ` ${id}` : ''}: ${[...texts, ...called].join(' | ').replaceAll('\n\n', ' | ')}`;
  });
}

/** The results that the context for Anthropic marks as failures. */
export async function failures(session) {
  const { messages } = await rendered(session, 'anthropic');
  return messages
    .flatMap(({ content }) => content)
    .flatMap((block) => (block.is_error ? block.tool_use_id : []));
}

/** `document` has at least two exchanges, and ends with a reply. */
export function testEverydayUse(format, document) {
  async function reimported(session, query) {
    const copy = await imported(String(await session.file(query)));
    expect(copy.format).toBe(format);
    return dialogue(copy.session);
  }

  test('a second import adds nothing, and an export imports as the same conversation', async () => {
    const { session, ...first } = await imported(document);
    expect(first.format).toBe(format);
    expect((await imported(document, session)).report).toMatchObject({ added: 0, forked: false });
    expect(await reimported(session)).toEqual(await dialogue(session));
    expect(String(await session.file({ format: 'markdown' }))).toContain(
      (await session.said()).at(-1),
    );
  });

  test.each([
    ['a summary', { summary: 'The side work is sound.' }, 'The side work is sound.'],
    ['the messages', { strategy: 'verbatim' }, undefined],
  ])('a merge lands %s', async (_, fields, summary) => {
    const { session } = await imported(document);
    const before = await dialogue(session);
    await session.fork('side');
    await session.append(
      [
        { role: 'user', content: 'Check the cache.' },
        { role: 'assistant', content: 'The cache is stale.' },
      ],
      { branch: 'side' },
    );
    expect(await session.merge(['side'], fields)).toMatchObject({ status: 'done' });
    const after = await dialogue(session);
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.slice(before.length).join()).toContain(summary ?? 'The cache is stale.');
    for (const provider of TARGETS) await rendered(session, provider);
  });

  test('a verbatim merge brings its own messages as they were', async () => {
    const { session } = await imported(document);
    const before = await dialogue(session);
    await session.fork('all');
    await session.restore('e0');
    expect(await session.merge(['all'], { strategy: 'verbatim' })).toMatchObject({
      status: 'done',
    });
    const spoken = (lines) => lines.filter((line) => !line.startsWith('system'));
    expect(spoken(await dialogue(session))).toEqual(spoken(before));
  });

  test('a summary is made from its own messages, and lands in its own format', async () => {
    const { session } = await imported(document);
    const answer = (await session.said()).at(-1);
    await session.fork('all');
    await session.restore('e0');
    expect(await session.merge(['all'])).toMatchObject({ status: 'done' });
    expect((await session.said()).join()).toContain(answer);
    expect(await reimported(session)).toEqual(await dialogue(session));
  });

  test('a compaction leaves a context that providers accept, and that can be exported', async () => {
    const { session } = await imported(document);
    const job = await session.compact({ summary: 'All is well so far.', keepTokens: 0 });
    expect(job).toMatchObject({ status: 'done' });
    const after = await dialogue(session);
    expect(after).toContain('assistant: All is well so far.');
    await rendered(session, 'anthropic');
    const spoken = (lines) => lines.filter((line) => !line.startsWith('system'));
    expect(spoken(await reimported(session))).toEqual(spoken(after));
  });
}
