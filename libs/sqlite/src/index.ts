export { Database, isBusy } from './database.js';
export type { Statement } from './driver.js';
