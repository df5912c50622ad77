import { spawnSync } from 'node:child_process';
import { BROWSER } from '../../console/find-browser.js';
import { canMount } from '../servers/mounting.js';

export default function sayWhatRan() {
  if (process.env.ANABRANCH_TEST_OFFLINE)
    return console.log('\nAgent clients: the real ones, with a STAND-IN for their models.');
  const esdb = process.env.ANABRANCH_TEST_ESDB_URL
    ? 'the real server in ANABRANCH_TEST_ESDB_URL'
    : 'a STAND-IN. Set ANABRANCH_TEST_ESDB_URL to test against a real server';
  const redis =
    /v=\S+/.exec(spawnSync('redis-server', ['--version']).stdout)?.[0] ??
    'NOT TESTED, since there is no redis-server on the PATH';
  const browser = BROWSER
    ? String(spawnSync(BROWSER, ['--version']).stdout).trim()
    : 'NOT TESTED, since there is no browser. Install Chromium, or set ANABRANCH_TEST_BROWSER';
  console.log(`\nEventStoreDB: ${esdb}.\nRedis: ${redis}.\nThe console: ${browser}.`);
  if (!canMount())
    console.log('A full disk: NOT TESTED, since that needs Linux, unshare and nsenter.');
}
