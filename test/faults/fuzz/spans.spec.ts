// The span scanner against JSON.parse, on spellings that JSON.stringify never gives and on damaged text.

import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { compact, elementsOf, hasMoreElementsThan, membersOf, nestsDeeperThan } from '#json';
import { fuzz } from './fuzzing.js';
import { splice, spliced } from './mutations.js';

const IN_STRINGS = [
  ...'a,:[]{} \u00a0\u2028\ufeff🌊',
  ...String.raw`\" \\ \/ \n \u0022 \u005c \u0061 \ud800`.split(' '),
];

const gap = fc.constantFrom('', '', ' ', '\t\r\n');
const padded = (token) => fc.tuple(gap, token, gap).map((parts) => parts.join(''));
const string = fc
  .string({ unit: fc.constantFrom(...IN_STRINGS), maxLength: 4 })
  .map((text) => `"${text}"`);
const scalar = fc.constantFrom('null', 'true', '-0', '1.50', '1E+400', '12345678901234567890');
const between = (open, item, close) =>
  fc
    .tuple(fc.array(item, { maxLength: 4 }), gap)
    .map(([items, end]) => open + items.join() + end + close);

const { container } = fc.letrec((tie) => ({
  value: padded(fc.oneof({ maxDepth: 4 }, scalar, string, tie('container'), tie('container'))),
  member: fc
    .tuple(padded(fc.oneof(string, fc.constantFrom('"1"', '"__proto__"'))), tie('value'))
    .map((parts) => parts.join(':')),
  container: fc.oneof(between('[', tie('value'), ']'), between('{', tie('member'), '}')),
}));

const STRING = /"(?:[^"\\]|\\.)*"/gs;

/** The value, with JSON.parse used on nothing but strings and scalars. */
function rebuilt(text) {
  if (text.startsWith('[')) return Array.from(elementsOf(text), rebuilt);
  if (!text.startsWith('{')) return JSON.parse(text);
  return Object.fromEntries(Array.from(membersOf(text), ([name, one]) => [name, rebuilt(one)]));
}

function expectExactly(count, isMoreThan) {
  expect(isMoreThan(count)).toBe(false);
  if (count > 0) expect(isMoreThan(count - 1)).toBe(true);
}

function expectAgreement(text) {
  expect(JSON.stringify(rebuilt(text))).toBe(JSON.stringify(JSON.parse(text)));
  const tight = text.replace(new RegExp(`(${STRING.source})|\\s`, 'gs'), '$1');
  expect(compact(text)).toBe(tight);
  const elements = [...elementsOf(text)];
  expect(elements.map(compact).join()).toBe(tight.slice(1, -1));
  for (const element of elements) expect(text).toContain(element);
  expectExactly(elements.length, (limit) => hasMoreElementsThan(text, limit));

  // From the text, since the parsed value lacks what a repeated name has replaced.
  const brackets = [...text.replace(STRING, '').replace(/[^[\]{}]/g, '')];
  let depth = 0;
  const depths = brackets.map((bracket) => (depth += '[{'.includes(bracket) ? 1 : -1));
  expectExactly(Math.max(...depths), (limit) => nestsDeeperThan(text, limit));
}

function isContainer(text) {
  try {
    JSON.parse(text);
    return /^[[{]/.test(text);
  } catch {
    return false;
  }
}

test('however JSON is spelled, its spans are what JSON.parse reads', () => {
  fuzz(fc.property(container, expectAgreement), 1000, 50_000);
});

test('damaged JSON is scanned to its end, and agrees if it still parses', () => {
  const splices = fc.array(splice, { minLength: 1, maxLength: 3 });
  const damaged = fc.tuple(container, splices).map((pair) => String(spliced(...pair)));
  const holds = (text) => {
    if (isContainer(text)) return expectAgreement(text);
    expect([...elementsOf(text)].join('').length).toBeLessThanOrEqual(text.length);
    expect(compact(text).replace(/[\0- ]/g, '')).toBe(text.replace(/[\0- ]/g, ''));
    expect(nestsDeeperThan(text, text.length)).toBe(false);
  };
  fuzz(fc.property(damaged, holds), 3000, 100_000);
});
