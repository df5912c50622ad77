export { idleSessions, recencyOf, recentSessions } from './catalog/activity.js';
export { auditTrail, type AuditFilter } from './catalog/audit.js';
export { Catalog, type CatalogStatus } from './catalog/catalog.js';
export { dueJobs, listCheckpoints, purgeDeletions } from './catalog/lists.js';
export { searchByKey, searchByRecency } from './catalog/search.js';
export type { SessionSummary } from './catalog/layout.js';
export { parseRedisUrl, type RedisAddress } from './redis/redis-address.js';
export { RedisLink } from './redis/redis-link.js';
export { Windows, type BranchContext } from './windows/windows.js';
