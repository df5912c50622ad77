import { copyFileSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from '@jest/globals';
import { scratchFolder } from '../../support/folders.js';
import { canMount, DISK_BYTES, mountArguments } from '../../support/servers/mounting.js';
import { startProcess } from '../../support/servers/processes.js';
import { until } from '../../support/waiting.js';

export const describeWithSmallDisk = canMount() ? describe : describe.skip;

/** Puts a deployment's data folder on a file system of its own, which can really be filled. */
export async function putOnSmallDisk(deployment) {
  const { child, output } = startProcess(
    'unshare',
    mountArguments(deployment.folder, 'echo ok && cat'),
  );
  await until('the disk is mounted', () => output.stdout);
  const enter = ['nsenter', `--target=${child.pid}`, '--user', '--mount', '--preserve-credentials'];
  deployment.node = [...enter, process.execPath];
  const fromOutside = (name = '') => join(`/proc/${child.pid}/root`, deployment.folder, name);

  return {
    fill(bytesToLeave = 0) {
      const write = () =>
        writeFileSync(fromOutside('filler'), Buffer.alloc(DISK_BYTES), { flag: 'a' });
      expect(write).toThrow('ENOSPC');
      truncateSync(fromOutside('filler'), statSync(fromOutside('filler')).size - bytesToLeave);
    },
    makeRoom: () => rmSync(fromOutside('filler')),
    /** SQLite resolves the links in a path, so it cannot open the files from outside. */
    copy() {
      const folder = scratchFolder();
      for (const name of readdirSync(fromOutside()))
        copyFileSync(fromOutside(name), join(folder, name));
      return folder;
    },
  };
}
