import { expect, test } from '@jest/globals';
import { eraseMessage } from '#formats';
import { saidIn } from './erased-texts.js';
import { originalsOf, transcriptLines } from './originals.js';

const codex = { name: 'codex', idOf: () => undefined };
const prompt = (text) => ({
  timestamp: '2026-03-01T09:30:00.000Z',
  type: 'response_item',
  payload: { type: 'message', role: 'user', content: [{ type: 'input_text', text }] },
});

async function originalOf(message, id, texts) {
  const steps = texts.map((text, at) => ({
    text: JSON.stringify(prompt(text)),
    location: `f:${at}`,
  }));
  const pairs = await originalsOf(
    codex,
    [{ message, meta: { id } }],
    transcriptLines(codex, steps),
  );
  return pairs[0]?.[1];
}

test.each([
  ['its location', 'f:1', ['use docker', 'use k-1'], 'f:1'],
  ['nothing, if its location has another line now', 'f:0', ['run docker'], undefined],
  ['the one line of its time that fits', 'other:7', ['run docker', 'use k-1'], 'f:1'],
  ['nothing, if several of its time fit', 'other:7', ['use docker', 'use k-1'], undefined],
])('a line without an id is paired with %s', async (_, id, texts, expected) => {
  expect((await originalOf(prompt('use [erased]'), id, texts))?.id).toBe(expected);
});

test('so is a line that was erased whole', async () => {
  const address = 'I live at 12 Harbour Row in Leith';
  const stored = JSON.parse(eraseMessage(JSON.stringify(prompt(address)), 'codex'));
  expect(saidIn(await originalOf(stored, 'f:1', ['hello', address]), 'codex')).toEqual([address]);
});
