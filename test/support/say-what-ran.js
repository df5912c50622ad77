import { spawnSync } from 'node:child_process';

export default function sayWhatRan() {
  const esdb = process.env.ANABRANCH_TEST_ESDB_URL
    ? 'the real server in ANABRANCH_TEST_ESDB_URL'
    : 'a STAND-IN. Set ANABRANCH_TEST_ESDB_URL to test against a real server';
  const redis =
    /v=\S+/.exec(spawnSync('redis-server', ['--version']).stdout)?.[0] ??
    'NOT TESTED, since there is no redis-server on the PATH';
  console.log(`\nEventStoreDB: ${esdb}.\nRedis: ${redis}.`);
}
