import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { recordsIn } from './json-lines.js';

async function read(file, chunkBytes = 7) {
  const bytes = Buffer.from(file);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  const [records, damage] = [[], []];
  const onDamage = (line, kind) => damage.push(`${line} ${kind}`);
  for await (const record of recordsIn(chunks(), (value) => 'id' in value, onDamage))
    records.push(record);
  return { records, damage, ids: records.map(({ value }) => value.id) };
}

test.each([
  ['CRLF, a mark and blank lines', '\ufeff{"id":1}\r\n\r\n \t{"id":2} ', [1, 2], []],
  ['a line separator in a string', '{"id":"a\u2028b"}\n', ['a\u2028b'], []],
  ['two records on a line', '{"id":1}{"id":2} {"id":3}\n', [1, 2, 3], ['1 glued']],
  [
    'half a record, then a whole',
    '{"id":1,"a":"\\"}{x{"id":"}\\\\"}\n',
    ['}\\'],
    ['1 damaged', '1 glued'],
  ],
  ['a whole record, then half', '{"id":1}{"id":\n{"id":2}\n', [1, 2], ['1 damaged', '1 glued']],
  [
    'a cut that ends with an inner object',
    '{"id":1}\n{"id":2,"usage":{"in":1}',
    [1],
    ['2 damaged'],
  ],
  ['zeros left by a crash', '{"id":1}\n\0\0\0{"id":2}\0\n', [1, 2], ['2 damaged', '2 glued']],
  ['objects that are no records', '{"id":1}\n{}{}{}\n', [1], ['2 damaged']],
  ['JSON that is no object', '{"id":1}\n[1]\nnull\n', [1], ['2 damaged', '3 damaged']],
  [
    'bytes that are not UTF-8',
    Buffer.from('{"id":"\xe9"}\n{"id":2}', 'latin1'),
    [2],
    ['1 damaged'],
  ],
  [
    'nesting over the limit',
    `{"id":${'['.repeat(300)}${']'.repeat(300)}}\n{"id":2}`,
    [2],
    ['1 damaged'],
  ],
])('%s', async (_, file, ids, damage) => {
  expect(await read(file)).toMatchObject({ ids, damage });
});

test('every byte is in a record or beside one, and no whole line is lost', async () => {
  const whole = fc.string({ unit: 'grapheme' }).map((id) => Buffer.from(JSON.stringify({ id })));
  const junk = fc.oneof(
    fc.uint8Array().map(Buffer.from),
    fc.constantFrom('{', '}', '"', '\\', '\r', '\ufeff', '{"id":', '{"id":0}').map(Buffer.from),
  );
  const line = fc.oneof(
    whole.map((bytes) => ({ bytes, id: JSON.parse(bytes).id })),
    fc.array(junk).map((pieces) => ({ bytes: Buffer.concat(pieces) })),
  );
  const feed = Buffer.from('\n');
  await fc.assert(
    fc.asyncProperty(
      fc.array(line),
      whole,
      fc.integer({ min: 1, max: 50 }),
      async (lines, last, size) => {
        const file = Buffer.concat([...lines.flatMap(({ bytes }) => [bytes, feed]), last]);
        const { records, ids } = await read(file, size);
        const pieces = records.flatMap(({ before, text }, at) => [
          before ?? (at > 0 ? feed : []),
          text,
        ]);
        pieces.push(records.at(-1).after ?? feed);
        expect(Buffer.concat(pieces.map((piece) => Buffer.from(piece)))).toEqual(file);
        expect(ids.filter((id) => typeof id === 'string')).toEqual([
          ...lines.flatMap(({ id }) => id ?? []),
          JSON.parse(last).id,
        ]);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
