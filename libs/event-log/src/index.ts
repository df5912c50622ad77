export * from './event-log.js';
export { SqliteEventLog } from './sqlite-event-log.js';
