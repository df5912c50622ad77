// The rules of the port that the catalog is stored behind. Every adapter passes them unchanged.

import { randomUUID } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { parseRedisUrl, RedisLink } from '#projections';
import { RedisRows } from '../../libs/projections/src/catalog/redis-rows.js';
import { SqliteRows, TEMPORARY } from '../../libs/projections/src/catalog/sqlite-rows.js';
import { describeWithRedis, redisUrl } from '../support/servers/redis.js';

async function onRedis() {
  const link = await RedisLink.open(parseRedisUrl(await redisUrl()), () => undefined);
  return Object.assign(new RedisRows(link, randomUUID()), { close: () => link.close() });
}

function rules(open) {
  let rows;
  beforeEach(async () => (rows = await open()));
  afterEach(() => rows.close());

  const put = (entries, rest) => rows.commit({ rows: new Map(Object.entries(entries)), ...rest });
  const keys = async (range) =>
    (await rows.read([{ prefix: '', limit: 100, ...range }]))[0].map(({ key }) => key);

  test('rows are in the order of their bytes, and a range takes a prefix of them after a key', async () => {
    const ordered = ['a', 'a\x01', 'a\x01b', 'ab', 'a\uffff', 'a🌊', 'b'];
    await put(Object.fromEntries(ordered.toReversed().map((key) => [key, '"~"'])));
    expect(await keys()).toEqual(ordered);
    expect(await keys({ prefix: 'a', after: 'ab' })).toEqual(['a\uffff', 'a🌊']);
    expect(await keys({ after: 'a', limit: 2 })).toEqual(['a\x01', 'a\x01b']);
    expect(await keys({ prefix: 'b', after: 'a' })).toEqual(['b']);
    expect(await keys({ prefix: 'a', after: 'c' })).toEqual([]);
  });

  test('a row is replaced or removed without its neighbours', async () => {
    await put({ a: '1', 'a\x01': '2', ab: '3' });
    await put({ a: '0', ab: undefined });
    expect(
      await rows.read([
        { prefix: 'a', limit: 9 },
        { prefix: 'z', limit: 9 },
      ]),
    ).toEqual([
      [
        { key: 'a', value: '0' },
        { key: 'a\x01', value: '2' },
      ],
      [],
    ]);
  });

  test('a guard lets one of two equal commits through, and a refused one changes nothing', async () => {
    const absent = { key: 'at', value: undefined };
    expect(await put({ at: '1', a: '1' }, { guard: absent })).toBe(true);
    expect(await put({ at: '1', b: '1' }, { guard: absent, clear: true })).toBe(false);
    expect(await keys()).toEqual(['a', 'at']);
    expect(await put({ c: '1' }, { guard: { key: 'at', value: '1' }, clear: true })).toBe(true);
    expect(await keys()).toEqual(['c']);
  });
}

describe('rows on SQLite', () => rules(() => SqliteRows.open(TEMPORARY)));
describeWithRedis('rows on Redis', () => rules(onRedis));
