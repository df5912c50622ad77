import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { startAgentModelStandIn } from '../support/agent-model-stand-in.js';
import { expectToExtend } from '../support/claude-requests.js';
import { CLAUDE, ClaudeTerminal } from '../support/claude-terminal.js';
import { Deployment } from '../support/deployment.js';
import { until } from '../support/waiting.js';

const hasTmux = spawnSync('tmux', ['-V']).status === 0;
if (!hasTmux)
  console.warn('The Claude Code plugin: NOT TESTED, since there is no tmux on the PATH.');
const inTerminal = hasTmux ? test : test.skip;

// Some forty commands each start a process, which takes minutes on a busy machine.
jest.setTimeout(900_000);

let model, deployment, terminal;

/** The test's own words, such as Q1, A1 and SUMMARY1, in order. A merge's summary and its ledger count as SUMMARY1. */
const marksIn = (value) =>
  JSON.stringify(value)
    .replaceAll('\\n', ' ')
    .replace(/In summary: I was asked(\\.|[^"\\])*/g, 'SUMMARY1')
    .match(/\b(Q|A|SUMMARY)\d\b/g) ?? [];

beforeEach(async () => {
  model = await startAgentModelStandIn();
  model.respond = ({ messages }) => {
    const last = JSON.stringify(messages.findLast(({ role }) => role === 'user'));
    if (last.includes('You were asked this before'))
      return 'In summary: I was asked Q4, and said that A4 it is.';
    if (last.includes('<transcript part')) return "I'm sorry, but I can't help with that.";
    if (/Instructions:\W+n?tersely/i.test(JSON.stringify(messages)))
      return '<summary>SUMMARY2</summary>';
    return { thinking: 'Hm.', text: `${marksIn(messages).at(-1)?.replace('Q', 'A')} it is` };
  };
  deployment = new Deployment();
});

afterEach(() => {
  terminal.stop();
  model.close();
});

async function install(variables = {}) {
  terminal = new ClaudeTerminal({
    ...model.variables,
    ANABRANCH_DATA: deployment.folder,
    ...variables,
  });
  await deployment.succeed('claude-code install', { variables: { HOME: terminal.home } });
}

const lastTurn = () => model.requests.findLast(({ tools }) => tools?.length);

/** Gives what the model was sent. */
async function ask(number) {
  await terminal.enter(`Q${number}`, `A${number} it is`);
  return marksIn(lastTurn().messages).join(' ');
}

const read = async (line) => JSON.parse(await deployment.succeed(`${line} --json`));

function transcripts() {
  const projects = join(terminal.home, '.claude', 'projects');
  const names = readdirSync(projects, { recursive: true }).filter((name) => /\.jsonl$/.test(name));
  return new Map(names.map((name) => [name, readFileSync(join(projects, name), 'utf8')]));
}

inTerminal('every command works in place, with no server, and after a resume', async () => {
  await install();
  const validate = ['plugin', 'validate', join(terminal.home, '.claude/skills/anabranch')];
  const verdict = execFileSync(CLAUDE, validate, { env: terminal.env, encoding: 'utf8' });
  expect(verdict).toContain('Validation passed');
  expect(verdict).not.toMatch(/error TS/);

  await terminal.start();
  await ask(1);
  await terminal.enter('/checkpoint save first', 'Saved checkpoint first');
  await ask(2);
  await terminal.enter('/session save second', 'Saved checkpoint second');
  await terminal.enter('/checkpoint list', /first +e\d+ +main[^]*second +e\d+ +main/);
  const [[original, before]] = transcripts();

  await terminal.enter('/checkpoint restore first', 'Restored main to first');
  expect(await ask(3)).toBe('Q1 A1 Q3');
  await terminal.enter('/session load second', 'Restored main to second');
  await terminal.enter('/session branch idea', 'Now on new branch idea');
  expect(await ask(4)).toBe('Q1 A1 Q2 A2 Q4');
  await terminal.enter('/session branch other --from first', 'Now on new branch other');
  expect(await ask(5)).toBe('Q1 A1 Q5');
  await terminal.enter('/session switch main', 'Switched to main');
  expect(await ask(6)).toBe('Q1 A1 Q2 A2 Q6');

  const unmerged = lastTurn();
  await terminal.enter('/session merge idea --summarize', 'Merged idea into main');
  const asked = model.requests.at(-1);
  const [task, transcript] = JSON.stringify(asked.messages).split('<transcript part');
  expect([marksIn(task)[0], marksIn(transcript)]).toEqual(['Q1', ['Q4', 'A4']]);
  expect(await ask(7)).toBe('Q1 A1 Q2 A2 Q6 A6 SUMMARY1 Q7');
  expect(JSON.stringify(lastTurn().messages)).toMatch(/In summary: I was asked[^"]*as recorded/);
  expect(asked.model).toBe(lastTurn().model);
  expectToExtend(lastTurn(), unmerged);
  const summarised = lastTurn();
  await terminal.enter('/session merge other', 'Merged other into main');
  const merged = 'Q1 A1 Q2 A2 Q6 A6 SUMMARY1 Q7 A7 Q5 A5 Q8';
  expect(await ask(8)).toBe(merged);
  expectToExtend(lastTurn(), summarised);
  await terminal.enter('/session list', 'main (here)');
  await terminal.exit();

  const [{ key }, ...others] = (await read('sessions list')).items;
  const saved = () => deployment.succeed(`checkpoint list -s ${key}`);
  await until('the exit is saved', async () => (await saved()).includes('autosave/main'));
  const [latest] = [...transcripts()].find(([, text]) => text.includes('A8 it is'));
  await terminal.start('--resume', latest.match(/([^/]+)\.jsonl$/)[1]);
  await terminal.shows('A8 it is');
  expect(await ask(9)).toBe(`${merged} A8 Q9`);
  await terminal.enter('/compact tersely', 'Compacted');
  await terminal.enter('/checkpoint save compacted', 'Saved checkpoint compacted');
  await terminal.enter('/checkpoint restore compacted', 'Restored main to compacted');
  expect(await ask(0)).toMatch(/^SUMMARY2 (A9 )?Q0$/);
  await terminal.enter('/checkpoint restore before-compaction/main', 'Restored main to before');
  await terminal.enter('Q1 again');
  await until('it is sent', () => JSON.stringify(model.requests.at(-1)).includes('Q1 again'));
  expect(marksIn(model.requests.at(-1).messages).join(' ')).toBe(`${merged} A8 Q9 A9 Q1`);

  const stored = async () => marksIn((await read(`context main -s ${key}`)).messages).join(' ');
  await until('the turn is synced', async () => (await stored()).endsWith('Q1 A1'));
  expect(await stored()).toBe(`${merged} A8 Q9 A9 Q1 A1`);
  await terminal.enter('/checkpoint list', 'autosave/main');
  const branches = (await read(`session list -s ${key}`)).items.map(({ name }) => name);
  expect(branches.sort()).toEqual(['idea', 'main', 'other']);
  expect([others, (await read('sessions list')).items.length]).toEqual([[], 1]);
  expect(transcripts().get(original).startsWith(before)).toBe(true);
});

inTerminal(
  'with a server, a turn arrives there, and a new conversation can take it up',
  async () => {
    const { url } = await deployment.serve();
    // Claude Code cannot learn its data rules from the stand-in.
    await install({
      ANABRANCH_URL: url,
      ANABRANCH_DATA: join(deployment.folder, 'client'),
      ANABRANCH_ALLOW_DATA_RULES: 'unknown',
    });
    await terminal.start();
    await ask(1);
    await terminal.enter('/session list', 'main (here)');
    const [{ key }] = (await read(`sessions list --url ${url}`)).items;
    await terminal.enter('/clear');
    await until('it is cleared', () => !terminal.screen().includes('A1 it is'));
    await terminal.enter(`/session switch main --session ${key}`, 'Switched to main');
    expect(await ask(2)).toBe('Q1 A1 Q2');
    await terminal.enter('/checkpoint save taken-up', 'Saved checkpoint');
    const { messages } = await read(`context taken-up -s ${key} --url ${url}`);
    expect(marksIn(messages).join(' ')).toBe('Q1 A1 Q2 A2');
  },
);
