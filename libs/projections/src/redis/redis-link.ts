import { once } from 'node:events';
import type { Cluster, Redis, RedisOptions } from 'ioredis';
import { Problem } from '#domain';
import type { RedisAddress } from './redis-address.js';

const TIMEOUT_MS = 1000;
/** How long Redis is skipped after a failure, so that not every request has to wait for a timeout. */
const COOLDOWN_MS = 1000;

const DENIED = /^(WRONGPASS|NOAUTH)/;
const NO_SUCH_DATABASE = /DB index is out of range|SELECT is not allowed/;
const FULL = /OOM command not allowed/;

export type Client = Redis | Cluster;
type Argument = string | number | Buffer;

export interface Script {
  readonly name: string;
  /** The Lua source code. It uses only one Redis key, so that it also runs on a cluster. */
  readonly lua: string;
}

/** Thrown for any failure of Redis. The caller is expected to continue without Redis. */
export class RedisAway extends Problem {
  constructor() {
    super('unavailable', 'Redis is not available. Try again when it is back.');
  }
}

/** Returns the prefix of all Redis keys that hold projections of the event log with this identity. */
export const keysOf = (identity: string): string =>
  `anabranch:${identity.replaceAll('-', '').slice(0, 12)}:`;

const reconnectAfter = (tries: number): number => Math.min(tries * 100, 1000);

// By default ioredis queues commands for over a minute, repeats them after a reconnect, and waits
// for a frozen server for ever.
const FAIL_FAST: RedisOptions = {
  commandTimeout: TIMEOUT_MS,
  connectTimeout: 2 * TIMEOUT_MS,
  socketTimeout: 2 * TIMEOUT_MS,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  disconnectTimeout: 100,
};

export class RedisLink {
  private cooldownUntil = 0;
  private fullAt = 0;
  private reportedDown = false;

  private constructor(
    private readonly client: Client,
    /** Called with the reason when Redis goes down, and with undefined when it is back. */
    private readonly onChange: (failure: string | undefined) => void,
  ) {
    client.on('error', (error: Error) => {
      // ioredis would continue in database 0, which may belong to another application.
      if (NO_SUCH_DATABASE.test(error.message)) client.disconnect();
      this.report(error);
    });
  }

  /** Connects to Redis. Succeeds even if it is down, and throws only if it rejects the login or the database number. */
  static async open(
    { isCluster, nodes, options }: RedisAddress,
    onChange: (failure: string | undefined) => void,
  ): Promise<RedisLink> {
    const { Cluster, Redis } = await import('ioredis');
    const client = isCluster
      ? new Cluster([...nodes], {
          enableOfflineQueue: false,
          clusterRetryStrategy: reconnectAfter,
          maxRedirections: 2,
          redisOptions: { ...FAIL_FAST, ...options },
        })
      : new Redis({
          ...FAIL_FAST,
          ...nodes[0],
          ...options,
          enableOfflineQueue: false,
          enableAutoPipelining: true,
          retryStrategy: reconnectAfter,
        });
    const link = new RedisLink(client, onChange);
    // A cluster's own error says only that no node gave it the slots. The reasons come as `node error` events.
    const errors: Error[] = [];
    const note = (error: unknown): void => void errors.push(error as Error);
    client.on('node error', note);
    await once(client, 'ready', { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(note);
    client.off('node error', note);
    const refusal = errors.find(
      ({ message }) => DENIED.test(message) || NO_SUCH_DATABASE.test(message),
    );
    if (!refusal) return link;
    link.close();
    throw new Error(`Redis answered "${refusal.message}"`);
  }

  get isUp(): boolean {
    return this.client.status === 'ready' && Date.now() >= this.cooldownUntil;
  }

  /** False for a while after Redis has run out of memory. It still serves reads and deletions then. */
  get takesWrites(): boolean {
    return this.isUp && Date.now() >= this.fullAt + COOLDOWN_MS;
  }

  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    if (!this.isUp) throw new RedisAway();
    try {
      const result = await work(this.client);
      if (Date.now() >= this.fullAt + 5 * COOLDOWN_MS) this.report(undefined);
      return result;
    } catch (error) {
      if (FULL.test(String(error))) this.fullAt = Date.now();
      else this.cooldownUntil = Date.now() + COOLDOWN_MS;
      this.report(error as Error);
      throw new RedisAway();
    }
  }

  /** Runs a Lua script. Strings in its result are returned as buffers. */
  run<Result>({ name, lua }: Script, key: string, args: readonly Argument[]): Promise<Result> {
    return this.use((client) => {
      if (!(name in client)) client.defineCommand(name, { lua, numberOfKeys: 1 });
      const call = Reflect.get(client, `${name}Buffer`) as (...all: unknown[]) => Promise<Result>;
      return call.call(client, key, args);
    });
  }

  /** Deletes every key that begins with `prefix`, which must not contain glob characters. */
  async removeKeys(prefix: string): Promise<void> {
    const servers = 'nodes' in this.client ? this.client.nodes('master') : [this.client];
    for (const server of servers) {
      let cursor = '0';
      do {
        cursor = await this.use(async (client) => {
          const [next, keys] = await server.scan(cursor, 'MATCH', `${prefix}*`, 'COUNT', 500);
          await Promise.all(keys.map((key) => client.unlink(key)));
          return next;
        });
      } while (cursor !== '0');
    }
  }

  close(): void {
    this.client.disconnect();
  }

  private report(error: Error | undefined): void {
    if (this.reportedDown === (error !== undefined)) return;
    this.reportedDown = !this.reportedDown;
    // Cut off the arguments that Redis quotes in an "unknown command" error, since they may hold stored data.
    this.onChange(error && (error.message.split(/, with args/)[0] || error.name));
  }
}
