// All that is exported here is public, and stays.

export { AnabranchSession } from './session.js';
