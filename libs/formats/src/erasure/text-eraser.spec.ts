import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { TextEraser } from './text-eraser.js';

const SECRET = 'sk-live/9f"Q\\🌊é';
const json = JSON.stringify;
const erased = (text, body, format) => new TextEraser(text).erase(body, format)?.json;
const base64 = (bytes) => Buffer.from(bytes).toString('base64');

describe('a text is erased', () => {
  test.each([
    [
      'in a value',
      'abc',
      '{ "a" : "x abc y abc",\n"n":1.0e3 }',
      '{ "a" : "x [erased] y [erased]",\n"n":1.0e3 }',
    ],
    ['in a name', 'abc', '{"abc":1}', '{"[erased]":1}'],
    [
      'under any escapes',
      'a/é🌊',
      '"\\u00E9\\u0061\\/\\u00e9\\uD83C\\udf0a\\n"',
      '"\\u00E9[erased]\\n"',
    ],
    ['as a number', '4111', '[4111,-941110.5,411]', '["[erased]","-9[erased]0.5",411]'],
    ['as a number in a nested list', '4111', json('[4111]'), json('["[erased]"]')],
    ['as a number in nested JSON', '4111', json('{"pin":4111}'), json('{"pin":"[erased]"}')],
    [
      'in JSON that is cut off',
      'a"b',
      json('Got {"k":"a\\"b", "m'),
      json('Got {"k":"[erased]", "m'),
    ],
    ['after a backslash that is no escape', 'new', json('C:\\new'), json('C:\\[erased]')],
    [
      'over several tokens',
      '"pw": "x1"',
      json('{"pw": "x1", "a": 1}'),
      json('{"[erased]": "[erased]", "a": 1}'),
    ],
    ['if it is given with its escapes', 'k1\\nk2', json('a k1\nk2 b'), json('a [erased] b')],
    ['if erasing forms it again', ']x', '"a]xxx"', '"a[erased]"'],
    [
      'with names kept apart',
      'k',
      '{"[erased]":0,"k":1,"\\u006b":2}',
      '{"[erased]":0,"[erased 2]":1,"[erased 3]":2}',
    ],
    ['in base64', 'hunter2', json(base64('pw hunter2!')), json(base64('pw [erased]!'))],
    [
      'in a list of bytes',
      'hunter2',
      json([...Buffer.from('a hunter2')]),
      json([...Buffer.from('a [erased]')]),
    ],
  ])('%s', (_, text, before, after) => {
    expect(new TextEraser(text).occursIn(before)).toBe(true);
    expect(erased(text, before)).toBe(after);
    expect(erased(text, after)).toBeUndefined();
  });

  const KEY = ['-----BEGIN KEY-----', 'MIIEvQ+/1', '42AbCd==', '-----END KEY-----'];
  test.each([
    ['other line ends', KEY.join('\n')],
    ['indentation', KEY.join('\n    ')],
    ['line numbers', KEY.map((line, at) => (at > 0 ? `    ${at + 1}→${line}` : line)).join('\n')],
    ["a diff's signs", KEY.join('\n+')],
    ['escaped line ends', KEY.join('\\n')],
  ])('over several lines, with %s', (_, copy) => {
    expect(erased(KEY.join('\r\n'), json(`key: ${copy}.`))).toBe(json('key: [erased].'));
  });

  test('over the lines of a list', () => {
    const after = JSON.parse(erased(KEY.join('\n'), json(['a', ...KEY.map((line) => `+${line}`)])));
    expect(after).toEqual(['a', '+[erased]', '[erased]', '[erased]', '[erased]']);
  });

  test('twelve levels of JSON deep', () => {
    const nested = (text) => Array.from({ length: 12 }).reduce((inner) => json({ inner }), text);
    expect(erased(SECRET, nested(`a ${SECRET}`))).toBe(nested('a [erased]'));
  });
});

test.each([
  ['in the middle of an escape', 'nabc', '"\\nabc"'],
  ['in the digits of an escape', '00e9', json('{"a":"\\u00e9"}')],
  ['in punctuation', '","', '["a","b"]'],
  ['in a literal', 'true', '[true]'],
  ['in a marker', 'erased', '{"[erased 2]":"a [erased]"}'],
  ['in another case', 'abc', '"ABC"'],
])('a text is not found %s', (_, text, body) => {
  expect(new TextEraser(text).occursIn(body)).toBe(false);
  expect(erased(text, body)).toBeUndefined();
});

test('whole strings are erased, and the occurrences counted', () => {
  const body = json({ a: 'x 42 y 42', 'n 42': 1421, b: json({ c: 42 }), d: 'kept' });
  expect(new TextEraser('42').eraseWholeStrings(body)).toEqual({
    json: json({ a: '[erased]', '[erased]': '[erased]', b: '[erased]', d: 'kept' }),
    count: 5,
  });
});

test('a title loses the text, escaped or not', () => {
  expect(new TextEraser('a"b').inPlainText('Use a"b or a\\"b')).toBe('Use [erased] or [erased]');
});

test('a large body with many escapes and occurrences is erased', () => {
  const body = (text) =>
    json({ log: `"line"\t${text}\n`.repeat(20_000), tail: '\\'.repeat(2 ** 20) });
  expect(erased(SECRET, body(SECRET)) === body('[erased]')).toBe(true);
});

describe('for any JSON', () => {
  const seeded = { seed: 19, numRuns: 400 };

  /** Writes a string with an escape, chosen by `dice`, for some of its characters. */
  function quoted(text, dice) {
    const units = text.split('').map((unit) => {
      const code = unit.charCodeAt(0).toString(16).padStart(4, '0');
      const plain = /[\ud800-\udfff]/.test(unit) ? `\\u${code}` : json(unit).slice(1, -1);
      const forms = [`\\u${code}`, `\\u${code.toUpperCase()}`, unit === '/' ? '\\/' : plain];
      return forms[dice.next().value] ?? plain;
    });
    return `"${units.join('')}"`;
  }

  function written(value, dice) {
    if (typeof value === 'string') return quoted(value, dice);
    if (Array.isArray(value)) return `[${value.map((one) => written(one, dice)).join(', ')}]`;
    if (typeof value !== 'object' || value === null) return json(value);
    if ('nested' in value) return quoted(written([value.nested], dice), dice);
    return `{${quoted(value.name, dice)}: ${written(value.value, dice)}, "n": 1}`;
  }

  /** Parses JSON, and any JSON that is nested in its strings. */
  const read = (text) =>
    JSON.parse(text, (_, value) =>
      typeof value === 'string' && /^\[.*\]$/s.test(value) && !value.startsWith('[erased')
        ? { nested: read(value) }
        : value,
    );

  const valuesOf = (strings) =>
    fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.oneof(strings, fc.nat(999), fc.constant(null)),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.record({ name: strings, value: tie('value') }),
        fc.record({ nested: tie('value') }),
      ),
    })).value;
  const joinedFrom = (...pieces) =>
    fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((some) => some.join(''));
  const dice = fc.infiniteStream(fc.nat(11));

  test('a reader finds the marker where the text was, and all else as it was', () => {
    const strings = joinedFrom(SECRET, SECRET, 'sk-live', ' ', '"', '\n', 'é').map((s) => `x${s}`);
    const property = fc.property(valuesOf(strings), dice, (value, throws) => {
      const body = written(value, throws);
      const expected = json(read(body)).replaceAll(json(SECRET).slice(1, -1), '[erased]');
      const result = new TextEraser(SECRET).erase(body);
      expect(json(read(result?.json ?? body))).toBe(expected);
      expect(result?.count ?? 0).toBe(expected.split('[erased]').length - 1);
    });
    fc.assert(property, seeded);
  });

  test('and any awkward text, the result is JSON that no longer holds the text', () => {
    const awkward = joinedFrom(
      'a',
      '1',
      'e',
      ']',
      '[',
      '"',
      ',',
      ':',
      '\\',
      'n',
      '\n',
      ' ',
      '[erased]',
    );
    const texts = awkward.filter((text) => text.trim() !== '');
    const property = fc.property(texts, valuesOf(awkward), dice, (text, value, throws) => {
      const eraser = new TextEraser(text);
      const body = written(value, throws);
      for (const result of [eraser.erase(body), eraser.eraseWholeStrings(body)]) {
        expect(result !== undefined).toBe(eraser.occursIn(body));
        const after = result?.json ?? body;
        expect(eraser.erase(after)).toBeUndefined();
        JSON.parse(after, (name, inner) => {
          for (const piece of [name, typeof inner === 'string' ? inner : ''])
            if (/^[a1en ]+$/.test(text) && !/^\s*["[{]/.test(piece) && !/^\d$/.test(piece))
              expect(piece.split(/\[erased(?: \d+)?\]/).join('|')).not.toContain(text);
          return inner;
        });
      }
    });
    fc.assert(property, { ...seeded, numRuns: 600 });
  });
});
