import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { everyKind } from '../../../../test/support/agents/agent-items.js';
import { inCheckout } from '../../../../test/support/folders.js';
import { claude } from '../../../../test/support/log-lines.js';
import { LINES } from '../../../../test/support/logs/transcripts.js';
import { assistant, imageBlock, text, user } from '../../../../test/support/messages.js';
import { Dice } from '../../../../test/support/random/dice.js';
import { readAnyway } from '../read/messages.js';
import { FORMATS, viewOf } from '../registry/codecs.js';
import { eraseMessage } from './erase-message.js';
import { eraseHashes, eraseMeta } from './erase-meta.js';
import { TextEraser } from './text-eraser.js';

const SECRET = 'sk-live-0123456789';
const LABELS =
  /(ids?|type|name|tool|role|source|action|status|stop_?reason|tier|provider|author|recipient|version|namespace)$/i;
const json = JSON.stringify;
const erased = text('[erased]');
const base64 = (bytes) => Buffer.from(bytes).toString('base64');
const linesOf = (path) => readFileSync(path, 'utf8').split('\n').filter(Boolean);

const MESSAGES = [
  ...Object.entries({ ...LINES, 'openai-agents': everyKind() }).flatMap(([format, messages]) =>
    messages.map((message) => [format, message]),
  ),
  ...linesOf(inCheckout('test/support/logs/tool-messages.jsonl')).map((line) => JSON.parse(line)),
].map(([format, message]) => [format, json(message)]);

/** ANABRANCH_TEST_SAMPLES names a folder of real transcripts, which are not in this repository. */
const folder = process.env.ANABRANCH_TEST_SAMPLES;
const SAMPLES = (folder ? ['claude-code', 'codex', 'pi'] : []).flatMap((format) =>
  readdirSync(join(folder, format))
    .flatMap((name) => linesOf(join(folder, format, name)))
    .filter((line) => line.endsWith('}'))
    .map((line) => [format, line]),
);

/** What events record of a message's structure. Cline's calls in XML have ids that are checksums of their text. */
function structureOf(format, message) {
  const { facts, claims, writtenAt, mismatch } = readAnyway(format, JSON.parse(message));
  const { role, calls, results, resultsByTool, line } = facts;
  const named = calls?.map(({ id, name }) => (format === 'cline' ? name : [id, name]));
  return { role, named, results, resultsByTool, id: line?.id, claims, writtenAt, mismatch };
}

/** The words that a model or a person is shown of a message. */
function wordsOf(format, message) {
  const textsIn = (parts) =>
    parts.flatMap((part) => (part.parts ? textsIn(part.parts) : (part.text ?? part.input ?? [])));
  const parts = viewOf(format, JSON.parse(message))?.parts ?? [];
  return (
    textsIn(parts.filter(({ type }) => type !== 'other'))
      .join(' ')
      .match(/\p{L}{2,}/gu) ?? []
  );
}

describe.each(FORMATS.filter((format) => format !== 'opaque'))('a message of %s', (format) => {
  const messages = [...MESSAGES, ...SAMPLES].flatMap(([one, body]) => (one === format ? body : []));

  test('keeps its structure when it is erased whole, and nothing that was written', () => {
    expect(messages.length).toBeGreaterThan(1);
    for (const message of messages) {
      const after = eraseMessage(message, format);
      expect([message, structureOf(format, after)]).toEqual([
        message,
        structureOf(format, message),
      ]);
      expect(eraseMessage(after, format)).toBe(after);

      // A secret is added to each string that has a word which a reader is shown, unless it is an id or a kind.
      const shown = new Set(wordsOf(format, message));
      const isWritten = (name, value) =>
        !LABELS.test(name) &&
        typeof value === 'string' &&
        value.split(' ').some((word) => shown.has(word));
      const marked = json(JSON.parse(message), (name, value) =>
        isWritten(name, value) ? `${value}-${SECRET}` : value,
      );
      expect(eraseMessage(marked, format)).not.toContain(SECRET);
    }
  });

  test('keeps its structure whichever text is erased, and is then erased whole in the same way', () => {
    const dice = new Dice(format);
    for (const message of messages.filter(({ length }) => length < 20_000)) {
      const words = message.match(/[\w-]{2,}/g);
      const whole = eraseMessage(message, format);
      const piece = message.substr(dice.below(message.length), 9);
      for (const word of ['e', 'user', 'role', 'erased', '","', '1', dice.pick(words), piece]) {
        const eraser = new TextEraser(word);
        const result = eraser.erase(message, format);
        if (!result) continue;
        const about = [word, message];
        expect([about, structureOf(format, result.json)]).toEqual([
          about,
          structureOf(format, message),
        ]);
        expect([about, eraseMessage(result.json, format)]).toEqual([about, whole]);
        const again = result.isLeft && { json: result.json, count: 0, isLeft: true };
        expect([about, eraser.erase(result.json, format)]).toEqual([about, again]);
      }
    }
  });
});

describe('a text in a message', () => {
  const after = (format, message) =>
    JSON.parse(new TextEraser(SECRET).erase(json(message), format).json);
  const call = (input) => assistant([{ type: 'tool_use', id: 'a', name: 'run', input }]);
  const reasoning = (words, more) => ({ type: 'reasoning', summary: [text(words)], ...more });
  const aiReasoning = (words, anthropic) =>
    assistant([{ type: 'reasoning', text: words, providerOptions: { anthropic } }]);
  const file = (content) =>
    user([{ type: 'file', mediaType: 'text/plain', data: base64(content) }]);
  const cited = (...citations) => assistant([{ ...text('a'), citations }]);

  test.each([
    [
      "in a tool's input, under the names of structure",
      'anthropic',
      call({ id: SECRET, type: SECRET }),
      call({ id: '[erased]', type: '[erased]' }),
    ],
    [
      "in a person's name and in unknown fields",
      'openai-chat',
      { ...user('a'), name: SECRET, [SECRET]: { id: SECRET } },
      { ...user('a'), name: '[erased]', '[erased]': { id: '[erased]' } },
    ],
    [
      "in a line's copy of a result",
      'claude-code',
      claude.result('b', 'a', 'a', { toolUseResult: { type: SECRET } }),
      claude.result('b', 'a', 'a', { toolUseResult: { type: '[erased]' } }),
    ],
    [
      'in thinking, with its signature',
      'anthropic',
      assistant([{ type: 'thinking', thinking: SECRET, signature: 'c2ln' }]),
      assistant([{ type: 'thinking', thinking: '[erased]', signature: '' }]),
    ],
    [
      'in reasoning, with its encrypted copy',
      'openai-responses',
      reasoning(SECRET, { id: 'rs_1', encrypted_content: 'gAAA' }),
      reasoning('[erased]'),
    ],
    [
      'in reasoning, with the signature beside it',
      'ai-sdk',
      aiReasoning(SECRET, { signature: 'c2ln' }),
      aiReasoning('[erased]', {}),
    ],
    [
      'in a citation, with the citation',
      'anthropic',
      cited({ cited_text: SECRET, encrypted_index: 'Eo8B' }),
      cited(),
    ],
    [
      'in the bytes of an image, with the image',
      'anthropic',
      user([imageBlock(base64(`\x00PNG ${SECRET}`))]),
      user([erased]),
    ],
    [
      'in the address of an image, with the image',
      'openai-responses',
      user([{ type: 'input_image', image_url: `https://a.test/?k=${SECRET}` }]),
      user([{ ...erased, type: 'input_text' }]),
    ],
    ['in an attached text file', 'ai-sdk', file(`a ${SECRET} b`), file('a [erased] b')],
  ])('is erased %s', (_, format, message, expected) => {
    expect(after(format, message)).toEqual(expected);
    expect(eraseMessage(json(message), format)).toBe(eraseMessage(json(expected), format));
    expect(eraseMessage(json(message), format)).not.toMatch(/sk-live|c2ln|gAAA|Eo8B|AFBORy/);
  });

  test('is left in an id, which is reported, and every other byte stays', () => {
    const body = (content) =>
      `{ "role":"tool",\n "tool_call_id": "${SECRET}", "content" : "${content}", "n": 1.50 }`;
    expect(new TextEraser(SECRET).erase(body(SECRET), 'openai-chat')).toEqual({
      json: body('[erased]'),
      count: 1,
      isLeft: true,
    });
  });
});

test("a tool's arguments are still a JSON object when their message is erased", () => {
  const tool = { name: 'run', arguments: json({ [SECRET]: 4111 }) };
  const message = {
    role: 'assistant',
    tool_calls: [{ id: 'a', type: 'function', function: tool }],
  };
  const [{ function: left }] = JSON.parse(eraseMessage(json(message), 'openai-chat')).tool_calls;
  expect([left.name, JSON.parse(left.arguments)]).toEqual(['run', { '[erased]': true }]);
});

test.each([
  [json({ id: SECRET }), '{"[erased]":true}'],
  [json([SECRET]), '["[erased]"]'],
  ['4111', '"[erased]"'],
])('nothing is left of the opaque message %s', (message, left) => {
  expect(eraseMessage(message, 'opaque')).toBe(left);
});

test('what adapters derive from messages is erased, once', () => {
  const receipt = (digest) => json({ id: 'openai-agents:a', digest });
  const preview = json({
    claudeSdk: { subpath: 'a', summary: { data: { firstPrompt: 'sk-li' } } },
  });
  const record = (context) => json({ langgraph: 'writes', context });
  expect(eraseMeta(receipt('abc'))).toBe(receipt('[erased]'));
  expect(eraseMeta(preview)).toBe(json({ claudeSdk: { subpath: 'a' } }));
  expect(eraseHashes(record({ digest: 'abc' }), 'langchain')).toBe(record({ digest: '' }));
  for (const meta of [receipt('[erased]'), json({ id: 'a', digest: 'abc' }), 'null'])
    expect(eraseMeta(meta)).toBeUndefined();
  for (const context of [{ digest: '' }, { digest: 'abc', added: 0 }])
    expect(eraseHashes(record(context), 'langchain')).toBeUndefined();
});
