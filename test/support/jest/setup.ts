import { afterAll } from '@jest/globals';
import { removeScratchFolders } from '../folders.js';
import { killProcesses } from '../servers/processes.js';

afterAll(async () => {
  await killProcesses();
  removeScratchFolders();
});
