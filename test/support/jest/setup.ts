import { afterAll } from '@jest/globals';
import { removeScratchFolders } from '../folders.js';
import { stopInProcessServers } from '../servers/in-process.js';
import { killProcesses } from '../servers/processes.js';

afterAll(async () => {
  try {
    // Servers stop first, while their stores still answer.
    await stopInProcessServers();
  } finally {
    await killProcesses();
    removeScratchFolders();
  }
});
