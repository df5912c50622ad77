export { Database, isDamaged, outsideCauseOf } from './database.js';
export type { Statement } from './driver.js';
export { openPrivateCopy } from './private-copy.js';
