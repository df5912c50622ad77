import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { estimateText } from '#formats';
import { longestThatFits, prefixWithin } from './budget.js';
import { formatPassages, takePart } from './llm/passages.js';

const anyText = fc.string({
  unit: fc.constantFrom(...' \n\\"-7qZя語😀𠮷\0', 'understand ', ' '.repeat(70)),
  maxLength: 200,
  size: 'max',
});

test('a start is within its budget, whole in its characters, and could not be longer', () => {
  fc.assert(
    fc.property(anyText, fc.nat(150), (text, tokens) => {
      const start = prefixWithin(text, tokens);
      const [next] = text.slice(start.length);
      expect(text.startsWith(start) && start.isWellFormed()).toBe(true);
      expect(estimateText(start)).toBeLessThanOrEqual(tokens);
      if (next) expect(estimateText(start + next)).toBeGreaterThan(tokens);
    }),
    { seed: 1 },
  );
});

test('the search for a cut reads little of a long text', () => {
  const tried = [];
  expect(longestThatFits(1e9, (length) => tried.push(length) && length <= 777, 100)).toBe(777);
  expect(Math.max(...tried)).toBeLessThanOrEqual(2 * 777);
  expect(tried.length).toBeLessThan(15);
});

test('a record’s parts are each within their budget, and have all of its text', () => {
  fc.assert(
    fc.property(fc.array(anyText), fc.integer({ min: 40, max: 300 }), (texts, tokens) => {
      let unread = texts.map((text) => ({ heading: 'Branch main', label: '[e1] user', text }));
      let read = '';
      while (unread.length > 0) {
        const { part, rest } = takePart(unread, tokens);
        expect(estimateText(formatPassages(part))).toBeLessThanOrEqual(tokens);
        for (const { text } of part) read += text;
        unread = rest;
      }
      expect(read).toBe(texts.join(''));
    }),
    { seed: 1 },
  );
});

test('a part has a character even where none fits', () => {
  const { rest } = takePart([{ label: '[e1] user', text: '𠮷𠮷' }], 1);
  expect(rest.map(({ text }) => text)).toEqual(['𠮷']);
});
