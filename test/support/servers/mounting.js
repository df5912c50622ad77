import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';

export const DISK_BYTES = 16 * 2 ** 20;

/** Arguments for `unshare`. The mount exists only in a namespace of its own, and goes with it. */
export const mounting = (folder, then) => [
  ...['--map-root-user', '--mount', 'sh', '-c'],
  `mount -t tmpfs -o size=${DISK_BYTES} small "$0" && ${then}`,
  folder,
];

export const canMount = () =>
  spawnSync('unshare', mounting(tmpdir(), 'nsenter --version')).status === 0;
