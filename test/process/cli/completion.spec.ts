// Real shells complete lines. Bash is needed; zsh and fish are tested where they are installed.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { inCheckout, scratchFolder } from '../../support/folders.js';
import { user } from '../../support/messages.js';
import { startProcess } from '../../support/servers/processes.js';

const HOSTILE = 'x$(touch${IFS}ran)\'"';

/** What is typed before Tab, and the words that the line then has. */
const LINES = [
  ['stat\t --json', ['stat', '--json']],
  ['checkp\tres\tbefo\t', ['checkpoint', 'restore', 'before-refactor']],
  ['session fork new --gr\td\t', ['session', 'fork', 'new', '--grants', 'drop']],
  ['undo --branch=si\t', ['undo', '--branch=side']],
  ['status -s team:o\t-b el\t', ['status', '-s', 'team:other one', '-b', 'elsewhere']],
  ['sessions use "team:o\t', ['sessions', 'use', 'team:other one']],
  ['session merge side x\t', ['session', 'merge', 'side', HOSTILE]],
  ['import a-fi\t', ['import', 'a-file.json']],
];

let deployment, home, env;
beforeAll(async () => {
  deployment = new Deployment();
  const { api, url } = await deployment.serve();
  for (const [key, branches] of [
    ['team:work', ['side', HOSTILE]],
    ['team:other one', ['elsewhere']],
  ]) {
    const session = api.session(key);
    await session.append([user('start')]);
    for (const name of branches) await session.fork(name);
    await session.post('checkpoints/before-refactor');
  }
  home = scratchFolder();
  writeFileSync(join(home, 'a-file.json'), '[]');
  // Completion runs the real command. The finished line is only recorded.
  const script = `#!/bin/sh
[ "$1" = completion ] && exec "${process.execPath}" "${inCheckout('dist/apps/cli/src/main.js')}" "$@"
printf '%s\\t' "$@" >> "$RECORD"; echo >> "$RECORD"`;
  writeFileSync(join(home, 'anabranch'), script, { mode: 0o755 });
  env = { HOME: home, PATH: `${home}:${process.env.PATH}`, TERM: 'dumb' };
  Object.assign(env, { ANABRANCH_URL: url, ANABRANCH_SESSION: 'team:work' });
});

async function runShell(shell, args, input) {
  const RECORD = join(scratchFolder(), 'record');
  const options = { cwd: home, env: { ...env, RECORD }, detached: true };
  const { child, ended, output } = startProcess(shell, args, options);
  child.stdin.end(input);
  await ended;
  expect(existsSync(join(home, 'ran'))).toBe(false);
  const lines = existsSync(RECORD) ? readFileSync(RECORD, 'utf8').split('\n').slice(0, -1) : [];
  return { ...output, recorded: lines.map((line) => line.split('\t').slice(0, -1)) };
}

const typed = LINES.map(([keys]) => `anabranch ${keys}\n`).join('');
const testIn = (shell) => (spawnSync(shell, ['--version']).error ? test.skip : test);

test('bash completes commands, options, choices, names and files', async () => {
  const input = `eval "$(anabranch completion bash)"\n${typed}`;
  const { recorded } = await runShell('bash', ['--norc', '-i'], input);
  expect(recorded).toEqual(LINES.map(([, words]) => words));
});

testIn('zsh')('so does zsh', async () => {
  const setup = 'autoload -U compinit; compinit -u -D; eval "$(anabranch completion zsh)"';
  const inTerminal = `zmodload zsh/zpty; zpty shell zsh -f -i
    zpty -w shell "$1"; zpty -w shell "$2"; zpty -w shell exit; zpty -r shell`;
  const { recorded } = await runShell('zsh', ['-f', '-c', inTerminal, 'zsh', setup, typed]);
  expect(recorded).toEqual(LINES.map(([, words]) => words));
});

testIn('fish')('so does fish', async () => {
  const lines = [
    'checkp',
    'resume b',
    'undo --branch=si',
    'sessions use team:o',
    'show x',
    'import a-f',
  ];
  const script =
    'anabranch completion fish | source; for l in $argv; complete -C "anabranch $l"; end';
  const { stdout } = await runShell('fish', ['--no-config', '-c', script, ...lines]);
  expect(stdout.match(/^[^\t\n]+/gm)).toEqual([
    'checkpoint',
    'before-refactor',
    '--branch=side',
    'team:other one',
    HOSTILE,
    'a-file.json',
  ]);
});

describe('without a server', () => {
  const candidates = async (cli, line) =>
    (await cli.run(['completion', 'fish', '--line', line])).stdout.match(/^[^\t\n]+/gm) ?? [];

  test('names come from the data folder that the line gives', async () => {
    const line = `anabranch --data ${deployment.folder} -s team:work session switch `;
    expect(await candidates(new Deployment(), line)).toEqual(['main', 'side', HOSTILE]);
  });

  test('a store that is not there is not created', async () => {
    const DATA = join(scratchFolder(), 'absent');
    expect(await candidates(new Deployment({ DATA }), 'anabranch sessions use ')).toEqual([]);
    expect(existsSync(DATA)).toBe(false);
  });

  test('what the help hides is not offered', async () => {
    expect(await candidates(deployment, 'anabranch pi ')).toEqual(['install', 'uninstall', 'help']);
    expect(await candidates(deployment, 'anabranch status --llm')).toEqual([]);
    expect(await candidates(deployment, 'anabranch serve --llm-m')).toEqual(['--llm-model']);
  });

  test("the value of a hidden option is not taken for the command's argument", async () => {
    const line = 'anabranch completion --llm-model m ba';
    expect(await candidates(deployment, line)).toEqual(['bash']);
  });
});
