import { expect, test } from '@jest/globals';
import { commandTypedAs } from './typed-command.js';

test.each([
  'checkpoint',
  'checkpoint save',
  'checkpoint save base --task JWT rotation --next test it',
  'checkpoint save base --tsak typo',
  'session list',
  'session switch -',
  'session search',
  'session search ENOENT src/a.ts --all --skip 10',
  'session search "no such file, or a folder" build',
  'session show e12',
  'session merge --summarize idea',
])('it is a command, with or without a slash: %s', (line) => {
  expect([line, ` /${line}\n`].map(commandTypedAs)).toEqual([line, line]);
});

test.each([
  'session list is broken, fix it',
  'session merge --summarize is slow, find out why',
  'checkpoint save fails when the disk is full',
  'session cookies expire',
  'session search is broken, fix it',
  'session search should rank newer hits first',
  'checkpoint list\n\nprints nothing',
  'sessions list',
  '/sessions/list.ts is slow',
])('it is a prompt: %s', (prompt) => expect(commandTypedAs(prompt)).toBeUndefined());

test('with a slash, a mistake is a command too, so that its usage is shown', () => {
  expect(commandTypedAs('/session list is broken')).toBe('session list is broken');
});
