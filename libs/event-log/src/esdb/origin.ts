import type { Position } from '@eventstore/db-client';
import { checkStorageFormat, LogError, NO_STREAM, STORAGE_FORMAT } from '../event-log.js';
import type { Driver } from './driver.js';
import { jsonEvent } from './records.js';

/** A namespace's first event. Its id identifies the log, and its position is where the log begins in `$all`. */
export interface Origin {
  readonly id: string;
  readonly position: Position;
}

export async function findOrCreateOrigin(
  driver: Driver,
  stream: string,
  timeoutMs: number,
): Promise<Origin> {
  const read = () => driver.readStream(stream, { maxCount: 1 }, (event) => event, timeoutMs);
  let [event] = await read();
  if (!event) {
    const created = jsonEvent('LogCreated', { format: STORAGE_FORMAT });
    await driver.append(stream, NO_STREAM, [created]);
    [event] = await read();
  }
  // Another instance may have just written the event, which is not readable at once.
  if (!event) throw new Error('its first event is still being written');
  if (!event.position) throw new LogError('unreadable', 'EventStoreDB must be 23.10 or later.');
  checkStorageFormat((event.data as { format: number }).format);
  return { id: event.id, position: event.position };
}
