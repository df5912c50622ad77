import { expect, test } from '@jest/globals';
import { codecOf, Description } from '../index.js';

function described(format, records, warnings = []) {
  const description = new Description({ format, warnings }, undefined);
  for (const record of records) description.add(record);
  return description;
}

const prompt = (...texts) => ({
  role: 'user',
  content: texts.map((text) => ({ type: 'text', text })),
});

test('a title leaves out what an editor attached to the prompt', () => {
  const attached = prompt('<ide_selection>a.ts</ide_selection>', '<b>Fix it.</b>');
  expect(described('cline', [attached]).ofLog).toEqual({ title: '<b>Fix it.</b>' });
});

test.each([
  ['<', '_'],
  ['Tool [', 'a'],
])('a long prompt that starts with the unclosed marker %s is its title', (start, filler) => {
  const { ofLog } = described('cline', [prompt(start + filler.repeat(1e6))]);
  expect(ofLog.title).toBe(`${start.padEnd(79, filler)}…`);
});

test('warnings that are not shown are counted', () => {
  const given = Array.from({ length: 25 }, (_, at) => `Warning ${at}.`);
  const message = JSON.parse(codecOf('pi').textMessage('user', 'Hello.'));
  expect(described('pi', [message], given).warnings).toEqual([
    ...given.slice(0, 19),
    'There are 6 more warnings, which are not shown.',
  ]);
});
