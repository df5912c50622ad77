import { expect, test } from '@jest/globals';
import { parseEsdbUrl } from './address.js';

test.each([
  ['esdb://db', { scheme: 'esdb', hosts: 'db', credentials: undefined, timeoutMs: 3000 }],
  ['kurrentdb://a:1,b:2/?TLS=false', { hosts: 'a:1,b:2', options: { tls: 'false' } }],
  [
    'kurrentdb+discover://db:2113?defaultDeadline=9000',
    { scheme: 'esdb+discover', timeoutMs: 9000 },
  ],
  ['esdb://ada:p%3F:@ss@db', { hosts: 'db', credentials: { username: 'ada', password: 'p?:@ss' } }],
])('%s', (url, address) => {
  expect(parseEsdbUrl(url)).toMatchObject(address);
});

test.each([
  ['esdb://ada:s3cret@', 'must be like'],
  ['esdb://ada:s3cret%@db', 'percent-encoded'],
  ['esdb://db?s3cret=1', 'takes only'],
  ['esdb://ada:s3cret@db?tlsVerifyCert=false', 'tlsCAFile'],
  ['esdb://ada:s3cret@db?tlsCAFile=/no/such/file', 'readable file'],
  ['esdb://ada:s3cret@db?nodePreference=follower', 'leader'],
])('%s is refused without being quoted', (url, advice) => {
  expect(() => parseEsdbUrl(url)).toThrow(advice);
  expect(() => parseEsdbUrl(url)).not.toThrow('s3cret');
});
