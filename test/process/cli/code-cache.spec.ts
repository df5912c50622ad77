// The cache of compiled code. A text is changed inside the cache, to show whether a run has used it.

import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  cpSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { beforeEach, expect, test } from '@jest/globals';
import { inCheckout, scratchFolder } from '../../support/folders.js';

const [GENUINE, CHANGED] = ['Version control for AI', 'Changed control for AI'];
const ANOTHER_USER = 12345;
const asRoot = process.getuid() === 0 ? test : test.skip;

let home, installed;

beforeEach(() => {
  [home, installed] = [scratchFolder(), realpathSync(scratchFolder())];
  for (const path of ['package.json', 'dist/apps/cli/src/main.js', 'dist/apps/cli/bundle'])
    cpSync(inCheckout(path), join(installed, path), { recursive: true });
});

const help = () =>
  execFileSync(process.execPath, [join(installed, 'dist/apps/cli/src/main.js'), '--help'], {
    env: { HOME: home },
    encoding: 'utf8',
  });

const chunk = () => join(installed, 'dist/apps/cli/bundle/main.cjs');

const entry = () =>
  join(
    home,
    readdirSync(home, { recursive: true }).find((path) => path.endsWith('main.cjs.cache')),
  );

function changeText(file) {
  const bytes = readFileSync(file);
  bytes.write(CHANGED, bytes.indexOf(GENUINE));
  writeFileSync(file, bytes);
  return bytes;
}

function forgeEntry() {
  help();
  const bytes = changeText(entry());
  const seed = crc32(readFileSync(chunk()), crc32(`${process.version} ${process.arch}`));
  bytes.writeUInt32LE(crc32(bytes.subarray(0, -4), seed), bytes.length - 4);
  writeFileSync(entry(), bytes);
}

test('the second run uses the code of the first', () => {
  forgeEntry();
  expect(help()).toContain(CHANGED);
});

test.each([
  ['changed', changeText],
  ['cut short', (file) => writeFileSync(file, readFileSync(file).subarray(0, 1000))],
  ['emptied', (file) => writeFileSync(file, '')],
])('an entry that was %s is replaced', (_, damage) => {
  help();
  damage(entry());
  const damaged = readFileSync(entry());
  expect(help()).toContain(GENUINE);
  expect(readFileSync(entry()).equals(damaged)).toBe(false);
});

test('the code of another build is not used, even if its source is as long', () => {
  help();
  changeText(chunk());
  expect(help()).toContain(CHANGED);
});

test.each([
  ['an entry', entry, 0o666],
  ['a folder', () => join(entry(), '..'), 0o777],
])('%s that others may write is not used', (_, path, mode) => {
  forgeEntry();
  chmodSync(path(), mode);
  expect(help()).toContain(GENUINE);
});

asRoot("another user's entry is not used", () => {
  forgeEntry();
  chownSync(entry(), ANOTHER_USER, ANOTHER_USER);
  expect(help()).toContain(GENUINE);
});

asRoot("nothing is made in another user's home folder", () => {
  chownSync(home, ANOTHER_USER, ANOTHER_USER);
  expect(help()).toContain(GENUINE);
  expect(readdirSync(home)).toEqual([]);
});

test('the command works where no cache can be made', () => {
  home = chunk();
  expect(help()).toContain(GENUINE);
});
