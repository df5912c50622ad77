// Everything exported here is public API, and must not be renamed or removed.

export { AnabranchSession } from './session.js';
