// A command that opened and closed one of its own databases as a plain file would lose SQLite's locks on it.

import { linkSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';

const TRANSCRIPT = '[{"role":"user","content":"x"}]';

let folder;
let cli;
beforeAll(async () => {
  folder = scratchFolder();
  const data = join(folder, 'data');
  mkdirSync(data);
  cli = new Deployment({ DATA: data });
  await cli.succeed('append -s s hello');
  for (const name of ['run.json', 'data/inside.json'])
    writeFileSync(join(folder, name), TRANSCRIPT);
  symlinkSync(join(data, 'events.db'), join(folder, 'soft.json'));
  linkSync(join(data, 'events.db'), join(folder, 'hard.json'));
});

test('the import of a folder leaves out the data folder, and links to its databases', async () => {
  const { items, skipped } = JSON.parse(await cli.succeed(`import "${folder}" --json`));
  expect([items.map(({ session }) => session), skipped]).toEqual([['run'], []]);
});

test('transcripts that are kept in the data folder can be imported', async () => {
  const { items, skipped } = JSON.parse(await cli.succeed(`import "${folder}/data" --json`));
  expect([items.map(({ session }) => session), skipped]).toEqual([['inside'], []]);
});

test.each([
  ['import', 'hard.json'],
  ['import', 'data/events.db'],
  ['export -o', 'soft.json'],
  ['export -o', 'data/snapshots.db'],
])('"%s" refuses %s', async (command, name) => {
  expect(await cli.run([...command.split(' '), join(folder, name), '-s', 's'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("one of Anabranch's own databases"),
  });
  expect(readFileSync(join(folder, 'data/events.db'), 'latin1')).toMatch(/^SQLite format 3/);
});

test('a database that a checkpoint names is not read to check it', async () => {
  await cli.succeed(`checkpoint save named -s s --file "${folder}/soft.json"`);
  const { fileWarnings } = JSON.parse(await cli.succeed('checkpoint show named -s s --json'));
  expect(fileWarnings).toMatchObject([{ problem: 'unreadable' }]);
});
