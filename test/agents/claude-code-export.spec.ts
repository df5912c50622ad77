// The real Claude Code resumes what "anabranch export" wrote, against a stand-in for the model.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Anabranch, exact } from '#client';
import { startAgentModelStandIn } from '../support/agents/agent-model-stand-in.js';
import { expectToExtend, said } from '../support/agents/claude-requests.js';
import { CLAUDE } from '../support/agents/claude-program.js';
import { Deployment } from '../support/deployment.js';
import { scratchFolder } from '../support/folders.js';
import { startProcess } from '../support/servers/processes.js';

let deployment, url, model;

beforeAll(async () => {
  deployment = new Deployment();
  [{ url }, model] = await Promise.all([deployment.serve(), startAgentModelStandIn()]);
  model.respond = (request) => ({
    thinking: 'Hm.',
    text: `«re ${said(request).at(-1)?.replace('user: ', '')}»`,
  });
});
afterAll(() => model.close());

/**
 * Runs one prompt on the branch's export, and stores the new lines. Each run has a new home and
 * folder, so Claude Code attaches its surroundings to each prompt.
 */
async function ask(session, words) {
  const home = scratchFolder();
  const stored = (await (await session.open()).context()).messages.length > 0;
  const save = `--url ${url} -s ${session.key} export --format claude-code --out ${home} --json`;
  const { file } = stored ? JSON.parse(await deployment.succeed(save)) : {};
  const prompt = words.startsWith('/') ? words : `«${words}»`;
  const args = ['-p', prompt, ...(file ? ['--resume', file, '--fork-session'] : [])];
  const env = { PATH: process.env.PATH, HOME: home, ...model.variables };
  const { child, ended, output } = startProcess(CLAUDE, args, { env, cwd: scratchFolder() });
  child.stdin.end();
  expect({ code: await ended, stderr: output.stderr }).toEqual({ code: 0, stderr: '' });

  const known = file ? readFileSync(file, 'utf8') : '';
  const name = readdirSync(home, { recursive: true }).find(
    (one) => one.endsWith('.jsonl') && join(home, one) !== file,
  );
  const lines = readFileSync(join(home, name), 'utf8').trim().split('\n');
  const fresh = lines.filter((line) => !known.includes(`"uuid":"${JSON.parse(line).uuid}"`));
  await session.append(fresh.map(exact), { format: 'claude-code' });
  return model.requests.at(-1);
}

async function merge(session, words) {
  await session.fork(words, { from: 'main' });
  await session.append([{ role: 'user', content: 'Aside.' }], { branch: words });
  await (await session.open('main')).merge([words], { summary: `«${words}»` });
}

const wordsIn = (request) => said(request).map((one) => one.replace(/^\w+: /, ''));

test('each merge reaches the model, and each request extends the one before', async () => {
  const session = new Anabranch({ url }).session('merged');
  const first = await ask(session, 'one');
  await merge(session, 'found');
  const second = await ask(session, 'two');
  expect(wordsIn(second)).toEqual(['one', 're one', 'found', 'two']);
  expectToExtend(second, first);

  await merge(session, 'more');
  const third = await ask(session, 'three');
  expect(wordsIn(third)).toEqual([...wordsIn(second), 're two', 'more', 'three']);
  expectToExtend(third, second);
  expect(JSON.stringify(third).match(/signed-\d+/g)).toHaveLength(2);
});

test('so it is after Claude Code’s compaction, and after Anabranch’s', async () => {
  const session = new Anabranch({ url }).session('compacted');
  await ask(session, 'one');
  model.script = ['<summary>«so far»</summary>'];
  await ask(session, '/compact');
  await merge(session, 'found');
  const first = await ask(session, 'two');
  expect(wordsIn(first)).toEqual(['so far', 'found', 'two']);
  expectToExtend(await ask(session, 'three'), first);

  await (await session.open('main')).compact({ summary: '«in short»', keepTokens: 0 });
  const second = await ask(session, 'four');
  expect(wordsIn(second)).toEqual(['in short', 'four']);
  expectToExtend(await ask(session, 'five'), second);
});
