import { expect, test } from '@jest/globals';
import { refusalOfForeignCaller } from './allowed-hosts.js';

test.each([
  ['127.0.0.1', '[::1]:7433', true],
  ['127.0.0.1', '192.0.2.1:7433', false],
  ['0.0.0.0', '192.0.2.1:7433', true],
  ['0.0.0.0', '[2001:db8::1]', true],
  ['0.0.0.0', '192.0.2.1.rebound.example', false],
  ['0.0.0.0', undefined, false],
])('listening on %s, the Host %s is answered: %s', (address, host, answered) => {
  expect(refusalOfForeignCaller({ host }, { host: address, allowedHosts: [] }) === undefined).toBe(
    answered,
  );
});
