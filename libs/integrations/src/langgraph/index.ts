export { AnabranchSaver, type SaverOptions } from './saver.js';
export type { Thread } from './thread.js';
