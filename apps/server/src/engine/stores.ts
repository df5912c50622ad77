import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { OnApplicationShutdown } from '@nestjs/common';
import { Problem } from '#domain';
import { SqliteEventLog, type EventLog } from '#event-log';
import { EventFeed } from '#repository';
import { Catalog } from '#views';

export class Stores implements OnApplicationShutdown {
  constructor(
    readonly log: EventLog,
    readonly catalog: Catalog,
  ) {}

  async onApplicationShutdown(): Promise<void> {
    await this.log.close();
    this.catalog.close();
  }
}

export async function openStores(folder: string): Promise<Stores> {
  let log: EventLog | undefined;
  try {
    // Transcripts hold whatever an agent has read, so the folder is for its owner alone.
    await mkdir(folder, { recursive: true, mode: 0o700 });
    log = await SqliteEventLog.open(join(folder, 'events.db'));
    return new Stores(log, await Catalog.open(folder, new EventFeed(log)));
  } catch (error) {
    await log?.close();
    throw new Problem('unavailable', `The data folder cannot be used. ${(error as Error).message}`);
  }
}
