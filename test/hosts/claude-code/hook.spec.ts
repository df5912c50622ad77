// The command behind the plugin, with this file in the part of Claude Code.

import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { SECRET, token } from '../../support/tokens.js';

let deployment, project, settings;

beforeEach(() => {
  [deployment, project, settings] = [new Deployment({ SESSION: 's1' }), scratchFolder(), {}];
});

const fileOf = (id) => join(project, `${id}.jsonl`);
const turn = (n, parent) => [claude.user(`q${n}`, parent), claude.reply(`a${n}`, `q${n}`)];
const write = (id, lines) => appendFileSync(fileOf(id), jsonLines(lines));
const linesOf = (id) =>
  readFileSync(fileOf(id), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const lastReplyIn = (id) => linesOf(id).findLast(({ type }) => type === 'assistant');

async function hook(id, fields) {
  const input = JSON.stringify({ transcriptPath: fileOf(id), dataRules: [], ...fields });
  const { code, stdout, stderr } = await deployment.run(['claude-code', 'hook'], {
    input,
    settings,
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const reply = JSON.parse(stdout);
  return reply.failed ? { error: reply.text } : reply;
}

const sync = (id, fields) => hook(id, { event: 'turn', ...fields });
const slash = (id, line, fields) => hook(id, { event: 'command', line, ...fields });
const read = async (line) => JSON.parse(await deployment.succeed(`${line} --json`, { settings }));
const said = async (ref) =>
  (await read(`context ${ref}`)).messages.map(({ uuid }) => uuid).join(' ');
const branches = async () => (await read('session list')).items.map(({ name }) => name).sort();

async function useServer() {
  const { url } = await deployment.serve({ AUTH_SECRET: SECRET, REQUIRE_FENCE: true });
  settings = { URL: url, TOKEN: await token({ scope: 'read write' }) };
}

test('each line is stored once, whatever the file goes through', async () => {
  const late = jsonLines(turn(2, 'a1'));
  write('s1', [...turn(1, null), '{"broken', { type: 'user', uuid: 'misfit', message: 3 }]);
  appendFileSync(fileOf('s1'), late.slice(0, 30));
  await sync('s1');
  const link = join(deployment.folder, 'claude-code/local/s1.json');
  const outdated = readFileSync(link);
  appendFileSync(fileOf('s1'), late.slice(30));
  await sync('s1');

  // As after a crash between an append and the note of it.
  writeFileSync(link, outdated);
  await Promise.all([sync('s1'), sync('s1')]);
  const whole = readFileSync(fileOf('s1'));
  write('s1', [claude.progress('taken-out', 'a2')]);
  await sync('s1');
  writeFileSync(fileOf('s1'), whole + jsonLines(turn(3, 'a2')));
  await sync('s1');

  expect(await said('main')).toBe('q1 a1 q2 a2 q3 a3');
  expect((await read('session list')).items).toMatchObject([{ name: 'main', messageCount: 9 }]);
});

test('a transcript that was imported goes on in its session', async () => {
  write('s1', turn(1, null));
  await deployment.succeed(`import ${fileOf('s1')}`);
  write('s1', turn(2, 'a1'));
  await hook('s1', { event: 'exit' });
  expect(await said('autosave/main')).toBe('q1 a1 q2 a2');
  expect(await branches()).toEqual(['main']);
});

test('after a restore the new file is the branch, and the old one forks only if it goes on', async () => {
  await useServer();
  write('s1', turn(1, null));
  await slash('s1', 'checkpoint save first');
  write('s1', turn(2, 'a1'));
  const original = readFileSync(fileOf('s1'), 'utf8');
  const { load } = await slash('s1', 'checkpoint restore first');
  expect(linesOf(load)).toEqual([
    ...turn(1, null).map((line) => ({ ...line, sessionId: load })),
    { type: 'custom-title', customTitle: 'main at first: q1 (Anabranch)', sessionId: load },
  ]);
  expect(readFileSync(fileOf('s1'), 'utf8')).toBe(original);

  write(load, turn(3, 'a1'));
  write('s1', [claude.title]);
  await sync(load);
  await hook('s1', { event: 'exit' });
  expect(await branches()).toEqual(['main']);
  expect((await slash('s1', 'checkpoint restore first')).error).toContain('has moved on');

  write('s1', turn(4, 'a2'));
  const [, own] = (await sync('s1')).text.match(/now on (main-\w+)/);
  expect([await said('main'), await said(own)]).toEqual(['q1 a1 q3 a3', 'q1 a1 q2 a2 q4 a4']);
});

const FOUND = 'I was asked q2, and my answer was a2.';

function shownIn({ prompts }) {
  const [task, transcript] = prompts
    .join()
    .split('<transcript')
    .map((part) => part.match(/\b[qa]\d\b/g).join(' '));
  return { task, transcript };
}

test('a summary is asked for what is new, and covers only what the model saw', async () => {
  await useServer();
  write('s1', turn(1, null));
  await slash('s1', 'session branch idea');
  write('s1', turn(2, 'a1'));
  const main = (await slash('s1', 'session switch main')).load;
  const line = 'session merge idea --summarize';
  const { ask } = await slash(main, line);
  expect(shownIn(ask)).toEqual({ task: 'q1 a1', transcript: 'q2 a2' });

  write('s1', turn(3, 'a2'));
  await sync('s1');
  const { load } = await slash(main, line, { summary: { source: ask.source, text: FOUND } });
  const [{ text }] = lastReplyIn(load).message.content;
  expect(text).toContain(FOUND);
  expect(text).not.toContain('q3');
  const again = await slash(load, line);
  expect(shownIn(again.ask)).toEqual({ task: 'q1 a1 q2 a2', transcript: 'q3 a3' });

  await deployment.succeed(`session merge idea --into main --if-epoch 0`, { settings });
  write(load, turn(4, lastReplyIn(load).uuid));
  expect((await sync(load)).text).toContain('news from elsewhere');
  expect(await said('main')).toMatch(/^q1 a1 \S+ \S+ q3 a3 q4 a4$/);
});

test("the model's summary gets the ledger, and a rejected one is asked for once more", async () => {
  await useServer();
  write('s1', turn(1, null));
  await slash('s1', 'session branch idea');
  const failure = { type: 'tool_result', tool_use_id: 'c', is_error: true };
  write('s1', [
    claude.user('q2', 'a1', { content: 'Try the export with a pool.' }),
    claude.call('c', 'q2'),
    claude.user('r', 'c', { content: [{ ...failure, content: 'Error: the pool is exhausted' }] }),
    claude.reply('a2', 'r'),
  ]);
  const main = (await slash('s1', 'session switch main')).load;
  const line = 'session merge idea --summarize';
  const answer = ({ ask: { source, attempt } }, text) =>
    slash(main, line, { summary: { source, attempt, text } });
  const refusal = "I'm sorry, but I can't help with that.";

  const again = await answer(await slash(main, line), refusal);
  expect(again.ask.prompts[0]).toContain('it was a refusal');
  for (const text of [refusal, ' '])
    expect((await answer(again, text)).error).toContain('nothing was merged');
  expect(await said('main')).toBe('q1 a1');

  const { load } = await answer(again, 'I tried the export with a pool, and it failed.');
  const [{ text }] = lastReplyIn(load).message.content;
  expect(text).toMatch(/^I tried the export.*Error: the pool is exhausted/s);
});

test('data rules keep a conversation from a server, but not from the data folder', async () => {
  await useServer();
  write('s1', turn(1, null));
  expect((await sync('s1', { dataRules: ['zdr'] })).error).toContain('(zdr)');
  expect((await sync('s1', { dataRules: undefined })).error).toContain('(unknown)');
  expect((await read('sessions list')).items).toEqual([]);
  settings.ALLOW_DATA_RULES = 'zdr';
  expect((await sync('s1', { dataRules: ['zdr', 'hipaa'] })).error).toContain('(hipaa)');
  expect(await sync('s1', { dataRules: ['zdr'] })).toEqual({ text: '' });
  expect(await said('main')).toBe('q1 a1');
  [deployment, settings] = [new Deployment(), {}];
  expect(await sync('s1', { dataRules: ['hipaa'] })).toEqual({ text: '' });
});

test("with tokens, the same user name and folder do not give one person another's work", async () => {
  await useServer();
  write('s1', turn(1, null));
  await slash('s1', 'checkpoint save mine --task Private');
  expect((await hook('s2', { event: 'start' })).text).toContain('Private');
  settings.TOKEN = await token({ sub: 'somebody-else', scope: 'read write' });
  expect(await hook('s3', { event: 'start' })).toEqual({ text: '' });
});

test('a refused command moves nothing and leaves no file', async () => {
  await useServer();
  expect((await slash('s1', 'session save x')).error).toContain('no messages yet');
  write('s1', turn(1, null));
  for (const [line, reason] of [
    ['session save two words', 'Usage: /session save NAME'],
    ['checkpoint restore main --summarize', 'Usage:'],
    ['checkpoint restore nowhere', 'nowhere'],
    ['checkpoint restore e0', 'no conversation'],
    ['session branch main --from main', 'main'],
  ])
    expect((await slash('s1', line)).error).toContain(reason);
  expect(readdirSync(project)).toEqual(['s1.jsonl']);
  expect(await said('main')).toBe('q1 a1');
});

test('install and uninstall touch only a folder of their own', async () => {
  const variables = { CLAUDE_CONFIG_DIR: project };
  const folder = join(project, 'skills', 'anabranch');
  for (const verb of ['install', 'install', 'uninstall']) {
    await deployment.succeed(`claude-code ${verb}`, { variables });
    expect(existsSync(join(folder, 'hooks', 'register.ts'))).toBe(verb === 'install');
  }
  mkdirSync(folder);
  writeFileSync(join(folder, 'SKILL.md'), 'Mine');
  expect((await deployment.run(['claude-code', 'install'], { variables })).code).toBe(2);
  expect(readdirSync(folder)).toEqual(['SKILL.md']);
});
