import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  applyMergePatches,
  compact,
  elementsOf,
  membersOf,
  nestsDeeperThan,
  objectOf,
  parseOnDemand,
  parsesToMoreThan,
  piecesOf,
  RawJson,
  syntaxErrorIn,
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

async function patched(target: string, patches: readonly string[]): Promise<string> {
  const bytes = patches.map((patch) => Buffer.from(patch));
  return Buffer.from(await applyMergePatches(Buffer.from(target), bytes)).toString();
}

test.each([
  ['{"a":1}', '{"a":null,"b":{"c":null,"d":2}}', '{"b":{"d":2}}'],
  ['{"a":{"b":1,"c":2}}', '{"a":{"b":3}}', '{"a":{"b":3,"c":2}}'],
  ['{"a":[1,2]}', '{"a":[null]}', '{"a":[null]}'],
  ['{"a":"text"}', '{"a":{"b":1}}', '{"a":{"b":1}}'],
  ['{"2":1.0,"1":[ 1e3 ]}', '{"__proto__":1}', '{"2":1.0,"1":[ 1e3 ],"__proto__":1}'],
])('%s patched with %s is %s', async (target, patch, result) => {
  expect(await patched(target, [patch])).toBe(result);
});

/** RFC 7396 as it is written, on text. It takes quadratic time. */
function patchedSlowly(target: string | undefined, patch: string): string {
  if (!patch.startsWith('{')) return patch;
  const members = membersOf(target?.startsWith('{') ? target : '{}');
  for (const [name, json] of membersOf(patch)) {
    if (json === 'null') members.delete(name);
    else members.set(name, patchedSlowly(members.get(name), json));
  }
  return objectOf(members);
}

test('patches give the same bytes as the RFC, with repeated names, escapes and white space', async () => {
  const name = fc.constantFrom(
    '"a"',
    '"\\u0061"',
    '"ab"',
    '""',
    '"é\\""',
    '"\\u00e9\\""',
    '"\\ud800"',
  );
  const leaf = fc.constantFrom('null', '1.0', 'true', '"}\\\\"', '[ null, {"a" : null} ]');
  const objectUpTo = (depth: number): fc.Arbitrary<string> =>
    fc
      .tuple(
        fc.array(fc.tuple(name, depth > 0 ? fc.oneof(leaf, objectUpTo(depth - 1)) : leaf), {
          maxLength: 4,
        }),
        space,
      )
      .map(
        ([members, gap]) =>
          `{${gap}${members.map((pair) => pair.join(`${gap}:${gap}`)).join(`${gap},${gap}`)}${gap}}`,
      );
  const json = fc.oneof({ arbitrary: objectUpTo(3), weight: 20 }, { arbitrary: leaf, weight: 1 });
  const same = fc.asyncProperty(json, fc.array(json, { maxLength: 6 }), async (target, patches) => {
    expect(await patched(target, patches)).toBe(patches.reduce(patchedSlowly, target));
  });
  await fc.assert(same, { ...seeded, numRuns: 2000 });
});

test('patches that are applied in several rounds give the same text, and other work runs meanwhile', async () => {
  const patches = [0, 1, 2, 3].map((round) =>
    objectOf(
      Array.from({ length: 60_000 }, (_, at) => [
        `k${at * (round + 1)}`,
        at % 7 === round ? 'null' : `${round}`,
      ]),
    ),
  );
  let hadTurn = false;
  setImmediate(() => (hadTurn = true));
  const result = await patched('{}', patches);
  expect(hadTurn).toBe(true);
  expect(result === patches.reduce(patchedSlowly, '{}')).toBe(true);
});

test('a text has a syntax error exactly when JSON.parse refuses it', () => {
  const parses = (json: string): boolean => {
    try {
      JSON.parse(json);
      return true;
    } catch {
      return false;
    }
  };
  const typo = fc.constantFrom('', ...Array.from('{}[],:"\\-0.eu \n\u00a0\u0001'));
  const same = fc.property(text, fc.nat(), fc.nat(1), typo, (json, place, removed, added) => {
    const at = place % (json.length + 1);
    const changed = json.slice(0, at) + added + json.slice(at + removed);
    expect(syntaxErrorIn(changed) === undefined).toBe(parses(changed));
  });
  fc.assert(same, { ...seeded, numRuns: 5000 });
});

test('keys that objects have in common count for less memory than keys of their own', () => {
  const list = (name: (at: number) => string): string =>
    JSON.stringify(Array.from({ length: 10_000 }, (_, at) => ({ [name(at)]: 0 })));
  const isOver = (json: string): boolean => parsesToMoreThan(json, 1_000_000);
  expect(isOver(list(() => 'same'))).toBe(false);
  expect(isOver(list((at) => `own${at}`))).toBe(true);
  expect(isOver(list(() => '1000000'))).toBe(true);
  expect(isOver(JSON.stringify('[{"a":0},'.repeat(100_000)))).toBe(false);
});

test('a huge member is parsed only when it is read, and then as JSON.parse would', () => {
  const withList = (list: string): string => ` {"a":[1,{"b":"c","huge":${list}}],"__proto__":2}`;
  const objects = '{},'.repeat(300_000);
  const broken = parseOnDemand(withList(`[${objects}oops]`)) as { a: [1, { b: string }] };
  expect(broken.a[1].b).toBe('c');
  const valid = withList(`[${objects}0]`);
  expect(JSON.stringify(parseOnDemand(valid)) === valid.trim()).toBe(true);
});
