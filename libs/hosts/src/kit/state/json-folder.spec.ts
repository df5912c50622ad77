import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { scratchFolder } from '../../../../../test/support/folders.js';
import { JsonFolder } from './json-folder.js';

const modeOf = (path) => statSync(path).mode & 0o777;

test("a host's state is private, and a file that was not becomes so when it is read", async () => {
  const folder = join(scratchFolder(), 'links');
  const [state, file] = [new JsonFolder(folder, z.number()), join(folder, 'a.json')];
  await state.set('a', 1);
  expect([modeOf(folder), modeOf(file)]).toEqual([0o700, 0o600]);
  chmodSync(file, 0o644);
  expect(await state.get('a')).toBe(1);
  expect(modeOf(file)).toBe(0o600);
});
