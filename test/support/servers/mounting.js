import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';

export const DISK_BYTES = 16 * 2 ** 20;

/** Returns arguments for `unshare` that mount a small disk in a new namespace, and then run the command `then`. */
export const mountArguments = (folder, then) => [
  ...['--map-root-user', '--mount', 'sh', '-c'],
  `mount -t tmpfs -o size=${DISK_BYTES} small "$0" && ${then}`,
  folder,
];

export const canMount = () =>
  spawnSync('unshare', mountArguments(tmpdir(), 'nsenter --version')).status === 0;
