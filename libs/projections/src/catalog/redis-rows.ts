import type { RedisLink, Script } from '../redis/redis-link.js';
import { boundsOf, type Changes, type Range, type Row, type Rows } from './rows.js';

const READ: Script = {
  name: 'readRows',
  lua: `
    local found = {}
    for at = 1, #ARGV, 3 do
      found[#found + 1] = redis.call(
        'ZRANGEBYLEX', KEYS[1], '[' .. ARGV[at], '(' .. ARGV[at + 1], 'LIMIT', 0, ARGV[at + 2])
    end
    return found`,
};

// A Lua script that writes rows if a guard row is unchanged. ARGV holds the guard's key, its expected member, the clear
// flag, then pairs of a key and its new member. Redis lets a script that has begun to write finish even when memory is
// full, so the first ZADD, which changes nothing, is there to make a full Redis refuse the script.
const COMMIT: Script = {
  name: 'commitRows',
  lua: `
    local function ofRow(command, key)
      return redis.call(command, KEYS[1], '[' .. key .. '\\0', '(' .. key .. '\\1')
    end
    if ARGV[1] ~= '' and (ofRow('ZRANGEBYLEX', ARGV[1])[1] or '') ~= ARGV[2] then return 0 end
    redis.call('ZADD', KEYS[1], 'XX', 0, '')
    if ARGV[3] == 'clear' then redis.call('UNLINK', KEYS[1]) end
    for at = 4, #ARGV, 2 do
      ofRow('ZREMRANGEBYLEX', ARGV[at])
      if ARGV[at + 1] ~= '' then redis.call('ZADD', KEYS[1], 0, ARGV[at + 1]) end
    end
    return 1`,
};

const memberOf = (key: string, value: string | undefined): string =>
  value === undefined ? '' : `${key}\0${value}`;

function rowOf(member: Buffer): Row {
  const split = member.indexOf(0);
  return { key: member.toString('utf8', 0, split), value: member.toString('utf8', split + 1) };
}

/** Stores all rows in one sorted set, so that Redis evicts either all of them or none. */
export class RedisRows implements Rows {
  readonly name = 'redis';

  constructor(
    private readonly redis: RedisLink,
    private readonly key: string,
  ) {}

  async read(ranges: readonly Range[]): Promise<Row[][]> {
    const args = ranges.flatMap((range) => {
      const { from, below } = boundsOf(range);
      return [from, below, range.limit];
    });
    const found = await this.redis.run<Buffer[][]>(READ, this.key, args);
    return found.map((members) => members.map(rowOf));
  }

  async commit({ guard, clear, rows }: Changes): Promise<boolean> {
    const args = [guard?.key ?? '', memberOf(guard?.key ?? '', guard?.value), clear ? 'clear' : ''];
    for (const [key, value] of rows) args.push(key, memberOf(key, value));
    return (await this.redis.run<number>(COMMIT, this.key, args)) === 1;
  }
}
