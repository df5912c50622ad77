import type { EsdbAddress } from './esdb/address.js';
import type { EventLog } from './event-log.js';

export { parseEsdbUrl, type EsdbAddress } from './esdb/address.js';
export * from './event-log.js';
export { SqliteEventLog } from './sqlite/sqlite-event-log.js';

/** Opens the EventStoreDB event log, which connects on first use. The driver is imported lazily, as it is slow to load. */
export async function openEsdbEventLog(address: EsdbAddress, namespace: string): Promise<EventLog> {
  const { EsdbEventLog } = await import('./esdb/esdb-event-log.js');
  const { Streams } = await import('./esdb/streams.js');
  return new EsdbEventLog(new Streams(address, namespace));
}
