import type { BodyRef, ContextFacts } from '#domain';
import type { Removal } from '../catalog/layout.js';
import { keysOf, type RedisLink, type Script } from '../redis/redis-link.js';
import {
  bodyField,
  MAX_BLOCKS,
  MAX_SKELETON_BYTES,
  messagesIn,
  WINDOWS_VERSION,
  type WindowMessage,
} from './skeleton.js';

/** Larger bodies and states are always read from the log, because copying one would block Redis for other clients. */
export const LARGEST_VALUE = 1024 * 1024;
/** A session's hash takes no more bodies once they add up to this. Its field `bytes` counts them. */
const MAX_SESSION_BYTES = 64 * LARGEST_VALUE;
const BYTES_PER_CALL = 4 * LARGEST_VALUE;
const FIELDS_PER_CALL = 4000;

// A Lua script that updates a session's hash. The message lists change only if the last applied event (field `mark`) is the
// expected one. Bodies are written only if the revision of the last deletion or erasure (`removal`) matches, or removed text could come back.
// A full Redis refuses a script only at its first write, so this one starts with a removal only for a deleted session.
const WRITE: Script = {
  name: 'writeWindow',
  lua: `
    local key, cursor, removedAt = KEYS[1], redis.call('HGET', KEYS[1], 'mark') or '', ARGV[5]
    local firstBody = 7 + tonumber(ARGV[6])
    if cursor == ARGV[2] then
      if firstBody > 7 then redis.call('HSET', key, 'mark', cursor) end
      if ARGV[4] == 'clear' then redis.call('UNLINK', key) end
      cursor = ARGV[3]
      redis.call('HSET', key, 'mark', cursor, 'removal', removedAt)
      for at = 7, firstBody - 1, 2 do
        if ARGV[at + 1] == '' then redis.call('HDEL', key, ARGV[at])
        else redis.call('HSET', key, ARGV[at], ARGV[at + 1]) end
      end
    end
    if firstBody <= #ARGV and redis.call('HGET', key, 'removal') == removedAt then
      local bytes = tonumber(redis.call('HGET', key, 'bytes') or 0)
      for at = firstBody, #ARGV, 2 do
        if bytes >= ${MAX_SESSION_BYTES} then break end
        bytes = bytes + #ARGV[at + 1] * redis.call('HSETNX', key, ARGV[at], ARGV[at + 1])
      end
      redis.call('HSET', key, 'bytes', bytes)
    end
    redis.call('PEXPIRE', key, ARGV[1])
    return cursor`,
};

const READ: Script = {
  name: 'readWindow',
  lua: `
    local function get(field) return redis.call('HGET', KEYS[1], field) end
    local branch = get('b:' .. (ARGV[1] ~= '' and ARGV[1] or get('active') or ''))
    if not branch then return false end
    local state, facts, block = string.match(branch, '^(.-)\\n(.-)\\n(.*)$')
    local found = { get('mark'), facts, get(state) }
    if not found[3] then return false end
    local bytes = 0
    for _ = 1, ${MAX_BLOCKS} do
      if not block then break end
      bytes = bytes + #block
      if bytes > ${MAX_SKELETON_BYTES} then break end
      local space = string.find(block, ' ', 1, true)
      found[#found + 1] = string.sub(block, space + 1)
      local before = string.sub(block, 1, space - 1)
      if before == '' then return found end
      block = get(before)
    end
    return false`,
};

// A Lua script that removes a hash from before a deletion or an erasure. ARGV holds its revision, and for a recent one
// a `mark` and an expiry to leave in the hash's place, which stop a write that is still on its way. A full Redis may refuse those.
const FORGET: Script = {
  name: 'forgetWindow',
  lua: `
    local removedAt = redis.call('HGET', KEYS[1], 'removal')
    if removedAt and tonumber(removedAt) >= tonumber(ARGV[1]) then return end
    if removedAt then redis.call('UNLINK', KEYS[1]) end
    if not ARGV[2] then return end
    redis.pcall('HSET', KEYS[1], 'mark', ARGV[2], 'removal', ARGV[1])
    redis.call('PEXPIRE', KEYS[1], ARGV[3])`,
};

/** How long after a deletion or an erasure an update from before it may still reach Redis. */
const LATE_WRITES_MS = 600_000;

/** Identifies the last event that has been applied to a session's cached contexts in Redis. */
export interface Cursor {
  readonly revision: number;
  readonly hash: string;
}

export interface StoredWindow {
  readonly facts: ContextFacts;
  readonly cursor: Cursor;
  readonly state: Buffer;
  readonly messages: readonly WindowMessage[];
}

export interface StoredBody {
  readonly ref: BodyRef;
  readonly content: Uint8Array;
}

export interface CachedBodies {
  /** The text of each message, or null where Redis lacks it. */
  readonly bodies: readonly (Buffer | null)[];
  /** False if the session's hash takes no more bodies. */
  readonly hasRoom: boolean;
}

export interface WindowWrite {
  readonly expected: Cursor | undefined;
  readonly cursor: Cursor;
  readonly clear: boolean;
  /** The revision of the session's last deletion or erasure, or -1. */
  readonly removedAt: number;
  /** An empty value removes its field. */
  readonly fields: readonly (readonly [string, string])[];
  readonly bodies: readonly StoredBody[];
}

const cursorText = (cursor: Cursor | undefined): string =>
  cursor ? `${cursor.revision} ${cursor.hash}` : '';

function parseCursor(text: Buffer): Cursor | undefined {
  const [revision, hash] = text.toString().split(' ');
  return hash === undefined ? undefined : { revision: Number(revision), hash };
}

function inBatches<Item>(items: readonly Item[], bytesOf: (item: Item) => number): Item[][] {
  const batches: Item[][] = [];
  let bytes = 0;
  for (const item of items) {
    const last = batches.at(-1);
    bytes += bytesOf(item);
    if (last && last.length < FIELDS_PER_CALL && bytes <= BYTES_PER_CALL) {
      last.push(item);
    } else {
      batches.push([item]);
      bytes = bytesOf(item);
    }
  }
  return batches;
}

/** Keeps each session in one Redis hash, so that it expires, is evicted and is assigned a cluster slot as a whole. */
export class WindowStore {
  constructor(
    private readonly redis: RedisLink,
    private readonly identity: () => Promise<string>,
    private readonly idleMs: number,
  ) {}

  /** Updates a session's cache if its last applied event is `expected`. Returns the last applied event after the attempt. */
  async write(stream: string, write: WindowWrite): Promise<Cursor | undefined> {
    const { expected, cursor, clear, removedAt, fields } = write;
    const key = await this.keyOf(stream);
    const send = (skeleton: string[], bodies: readonly StoredBody[]): Promise<Buffer> =>
      this.redis.run(WRITE, key, [
        this.idleMs,
        ...skeleton,
        ...bodies.flatMap(({ ref, content }) => [
          bodyField(ref),
          Buffer.from(content.buffer, content.byteOffset, content.length),
        ]),
      ]);

    const [first = [], ...rest] = inBatches(write.bodies, ({ ref }) => ref.bytes);
    const head = [
      cursorText(expected),
      cursorText(cursor),
      clear ? 'clear' : '',
      String(removedAt),
    ];
    const stored = await send([...head, String(2 * fields.length), ...fields.flat()], first);
    for (const batch of rest) await send(['never', '', '', String(removedAt), '0'], batch);
    return parseCursor(stored);
  }

  /** Reads a branch's cached context without its message bodies. The default is the active branch. */
  async read(stream: string, branch = ''): Promise<StoredWindow | undefined> {
    const found = await this.redis.run<Buffer[] | null>(READ, await this.keyOf(stream), [branch]);
    const [cursorBytes, facts, state, ...changes] = found ?? [];
    const cursor = cursorBytes && parseCursor(cursorBytes);
    if (!cursor || !facts || !state) return undefined;
    return {
      facts: JSON.parse(facts.toString()) as ContextFacts,
      cursor,
      state,
      messages: messagesIn(changes),
    };
  }

  /** Reads the cached text of messages. It also resets the expiry of the session's key. */
  async bodies(stream: string, refs: readonly BodyRef[]): Promise<CachedBodies> {
    const key = await this.keyOf(stream);
    const found: (Buffer | null)[][] = [];
    let hasRoom = true;
    for (const batch of inBatches(refs, ({ bytes }) => Math.min(bytes, LARGEST_VALUE))) {
      const [[bytes, ...bodies]] = await this.redis.use((client) =>
        Promise.all([
          client.hmgetBuffer(key, 'bytes', ...batch.map(bodyField)),
          client.pexpire(key, this.idleMs),
        ]),
      );
      found.push(bodies);
      hasRoom = Number(bytes?.toString() ?? 0) < MAX_SESSION_BYTES;
    }
    return { bodies: found.flat(), hasRoom };
  }

  async clear(): Promise<void> {
    await this.redis.removeKeys(await this.prefix());
  }

  /** Removes what any release cached for a session before a deletion or an erasure. Windows made since then stay. */
  async forget(stream: string, removal: Omit<Removal, 'key'>): Promise<void> {
    const isRecent = Date.now() - Date.parse(removal.time) < LATE_WRITES_MS;
    const marker = isRecent ? [cursorText(removal), this.idleMs] : [];
    await this.redis.run(FORGET, await this.keyOf(stream), [removal.revision, ...marker]);
    for (let version = 1; version < WINDOWS_VERSION; version++) {
      const key = await this.keyOf(stream, version);
      await this.redis.use((client) => client.unlink(key));
    }
  }

  private async prefix(): Promise<string> {
    return `${keysOf(await this.identity())}window:`;
  }

  private async keyOf(stream: string, version = WINDOWS_VERSION): Promise<string> {
    return `${await this.prefix()}${version}:{${stream}}`;
  }
}
