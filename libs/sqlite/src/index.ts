export { Database, isDamaged, outsideCauseOf } from './database.js';
export { connect, type Connection, type Statement } from './driver.js';
export { openPrivateCopy } from './private-copy.js';
