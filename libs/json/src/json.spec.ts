import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  applyMergePatches,
  compact,
  elementsOf,
  membersOf,
  nestsDeeperThan,
  piecesOf,
  RawJson,
} from './index.js';

const seeded = { seed: 1, numRuns: 300 };
const tricky = fc.string({ unit: fc.constantFrom('"', '\\', ',', ':', '[', '}', ' ', 'a', '\n') });
const value = fc.oneof(fc.jsonValue(), tricky, fc.dictionary(tricky, fc.array(tricky)));
const text = fc.tuple(value, fc.nat(2)).map(([json, indent]) => JSON.stringify(json, null, indent));
const space = fc.constantFrom('', ' ', '\r\n\t');

test("an array's elements and an object's members are found exactly", () => {
  const found = fc.property(fc.array(fc.tuple(tricky, text)), space, (members, gap) => {
    const texts = members.map(([, json]) => json);
    expect([...elementsOf(`[${gap}${texts.join(`${gap},${gap}`)}${gap}]`)]).toEqual(texts);
    const pairs = members.map(([name, json]) => `${JSON.stringify(name)}${gap}:${gap}${json}`);
    expect(membersOf(`{${gap}${pairs.join(`,${gap}`)}}`)).toEqual(new Map(members));
  });
  fc.assert(found, seeded);
});

test('compacting removes the white space between tokens, and no other', () => {
  const same = fc.property(value, (json) => {
    expect(compact(JSON.stringify(json, null, 2))).toBe(JSON.stringify(json));
  });
  fc.assert(same, seeded);
});

test('brackets in strings are not nesting', () => {
  expect(nestsDeeperThan('[{"a":"[[\\"[["}]', 2)).toBe(false);
  expect(nestsDeeperThan('[{"a":[]}]', 2)).toBe(true);
});

test('pieces are what JSON.stringify gives, with raw text in its place', () => {
  const same = fc.property(value, (json) => {
    expect(piecesOf({ json, gone: undefined, raw: [new RawJson('1.0')] }).join('')).toBe(
      `{"json":${JSON.stringify(json)},"raw":[1.0]}`,
    );
  });
  fc.assert(same, seeded);
});

test.each([
  ['{"a":1}', '{"a":null,"b":{"c":null,"d":2}}', '{"b":{"d":2}}'],
  ['{"a":{"b":1,"c":2}}', '{"a":{"b":3}}', '{"a":{"b":3,"c":2}}'],
  ['{"a":[1,2]}', '{"a":[null]}', '{"a":[null]}'],
  ['{"a":"text"}', '{"a":{"b":1}}', '{"a":{"b":1}}'],
  ['{"2":1.0,"1":[ 1e3 ]}', '{"__proto__":1}', '{"2":1.0,"1":[ 1e3 ],"__proto__":1}'],
])('%s patched with %s is %s', (target, patch, patched) => {
  expect(applyMergePatches(target, [patch])).toBe(patched);
});
