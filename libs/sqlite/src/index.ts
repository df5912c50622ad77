export { Database, isBusy, isDamaged } from './database.js';
export type { Statement } from './driver.js';
