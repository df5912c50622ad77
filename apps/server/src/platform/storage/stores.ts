import { chmod, mkdir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { badSetting } from '#contract';
import { Problem } from '#domain';
import {
  LogError,
  openEsdbEventLog,
  SqliteEventLog,
  type EsdbAddress,
  type EventLog,
} from '#event-log';
import { RedisLink } from '#projections';
import { Revocations } from '../access/revocations.js';
import { logger } from '../operations/logger.js';
import type { Settings } from '../settings/settings.js';

const DATA_FILE =
  /^(current-session|(events|snapshots|(catalog|search)-\d+-\w{8})\.db(-wal|-shm)?)$/;

export class Stores {
  readonly revocations: Revocations;

  private constructor(
    readonly log: EventLog,
    readonly redis: RedisLink | undefined,
  ) {
    this.revocations = new Revocations(log);
  }

  static async open(settings: Settings): Promise<Stores> {
    const { esdb, redis, data } = settings;
    await makeFilesPrivate(data);
    const log = await (esdb ? openEsdb(esdb, settings) : openSqlite(data));
    try {
      return new Stores(log, redis && (await RedisLink.open(redis, logRedis)));
    } catch (error) {
      await log.close();
      throw badSetting('redisUrl', `cannot be used. ${(error as Error).message}`);
    }
  }

  async close(): Promise<void> {
    this.redis?.close();
    await this.log.close();
  }
}

function logRedis(detail: string | undefined): void {
  if (detail === undefined) logger.info('Redis is back');
  else logger.warn({ detail }, 'Redis is not available, so reads go to the event log');
}

/** Takes others' access away from the files in the data folder, including those that this process will not open. */
async function makeFilesPrivate(folder: string): Promise<void> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => DATA_FILE.test(name));
  // A file may be read-only, or another user's.
  await Promise.allSettled(
    names.map(async (name) => {
      const { mode } = await stat(join(folder, name));
      if ((mode & 0o077) !== 0) await chmod(join(folder, name), mode & 0o600);
    }),
  );
}

async function openSqlite(folder: string): Promise<EventLog> {
  try {
    // Only the owner may read the folder, because transcripts can contain secrets.
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return await SqliteEventLog.open(join(folder, 'events.db'));
  } catch (error) {
    throw new Problem('unavailable', `The data folder cannot be used. ${(error as Error).message}`);
  }
}

/** A server starts even if EventStoreDB is unreachable, but not if it denies access or its data cannot be read. */
async function openEsdb(address: EsdbAddress, settings: Settings): Promise<EventLog> {
  const log = await openEsdbEventLog(address, settings.esdbNamespace);
  if (!settings.isServer) return log;
  try {
    await log.feed('', undefined, 1);
  } catch (error) {
    if (!(error instanceof LogError)) throw error;
    if (error.kind === 'denied' || error.kind === 'unreadable') {
      await log.close();
      throw new Problem('invalid_request', `ANABRANCH_ESDB_URL cannot be used. ${error.message}`);
    }
    logger.warn(
      { detail: error.message },
      'Starting without the event log, and not ready until it is there',
    );
  }
  return log;
}
