import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { inCheckout, scratchFolder } from '../support/folders.js';
import { startLlmStandIn } from '../support/llm-stand-in.js';
import { jsonLines } from '../support/log-lines.js';
import { assistant, call, result, toolResult, toolUse, turns, user } from '../support/messages.js';
import { startProcess } from '../support/processes.js';

const MODEL = 'openai-compatible/stand-in';
const transcript = [
  user('Fix the export.'),
  call('a', 'read', { file_path: 'src/early.ts' }),
  result('a', 'Error: the disk is full'),
  ...turns(20, { tokens: 100 }),
  call('b', 'bash', { command: 'node test/late.js' }),
  result('b', 'Exit code 1\nTypeError: "rows" is undefined\n  at main'),
];

let llm;
beforeAll(async () => (llm = await startLlmStandIn()));
afterAll(() => llm.close());

function evaluate(text) {
  const file = join(scratchFolder(), 'run.json');
  writeFileSync(file, text);
  return evaluateWith(file);
}

async function evaluateWith(...given) {
  const settings = Object.entries(llm.settings());
  const env = Object.fromEntries(settings.map(([name, value]) => [`ANABRANCH_${name}`, value]));
  const args = [inCheckout('bench/summaries/main.js'), '--json', '--tokens', '600', ...given];
  const { ended, output } = startProcess(process.execPath, args, { env });
  return { code: await ended, ...output };
}

const kept = (failedCalls, errorTexts, filePaths) => ({ failedCalls, errorTexts, filePaths });

test('counts what a model, its ledger and the last messages keep', async () => {
  llm.respond = ({ answer }) => answer('I could not open it: `Error: the disk is full`.');
  const { stdout } = await evaluate(`\uFEFF${JSON.stringify(transcript)}\r\n`);
  expect(JSON.parse(stdout).totals).toMatchObject({
    'whole transcript': kept(2, 2, 2),
    [MODEL]: kept(2, 2, 2),
    [`${MODEL}, without the ledger`]: kept(0, 1, 0),
    extractive: kept(2, 2, 2),
    'last messages': { ...kept(1, 1, 1), tokens: 600, lowestRecall: 0.5 },
  });
});

test('a summary that the model does not write keeps nothing, in each run of a file', async () => {
  llm.respond = ({ fail }) => fail(400, 'no');
  const runs = [{ traj: transcript }, { traj: transcript }];
  const { code, stdout } = await evaluate(JSON.stringify(runs));
  expect(code).toBe(1);
  expect(JSON.parse(stdout).totals[MODEL]).toMatchObject({ ...kept(0, 0, 0), unwritten: 2 });
});

test('a file that is no transcript is named', async () => {
  expect(await evaluate('{"a":1}')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/run\.json: The file is not a transcript/),
  });
});

const timestamp = '2026-01-01T00:00:00Z';

const claudeCodeLog = (...messages) =>
  jsonLines(
    messages.map(({ line, ...message }, at) => ({
      type: message.role,
      uuid: `u${at}`,
      parentUuid: at > 0 ? `u${at - 1}` : null,
      message,
      ...line,
    })),
  );
const piLog = (...messages) =>
  jsonLines([
    { type: 'session', timestamp, cwd: '/' },
    ...messages.map((message) => ({ type: 'message', timestamp, message })),
  ]);
const codexLog = (...payloads) =>
  jsonLines([
    { type: 'session_meta', timestamp, payload: { id: 's' } },
    ...payloads.map((payload) => {
      const type = payload.type.endsWith('_end') ? 'event_msg' : 'response_item';
      return { type, timestamp, payload };
    }),
  ]);

const codexCall = (id, name, input, state) => [
  { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) },
  { type: 'function_call_output', call_id: id, output: `Chunk ID: 1\nProcess ${state}\nOutput:\n` },
];

test("a folder's logs are measured by the failures that they record, or that are labelled", async () => {
  llm.respond = ({ answer }) => answer('Nothing.');
  const folder = scratchFolder();
  const files = {
    'claude.jsonl': claudeCodeLog(
      user('Fix it. '.repeat(500)),
      toolUse('a'),
      toolResult('a', { content: 'No.', is_error: true }),
      toolUse('b'),
      toolResult('b', { content: 'Not today.' }),
    ),
    'codex.jsonl': codexLog(
      ...codexCall('a', 'exec_command', { cmd: 'make' }, 'running with session ID 1'),
      ...codexCall('c', 'write_stdin', { session_id: 1 }, 'exited with code 2'),
      ...codexCall('d', 'exec_command', { cmd: 'lint' }, 'running with session ID 2'),
      { type: 'exec_command_end', call_id: 'a', exit_code: 2 },
      { type: 'exec_command_end', call_id: 'd', exit_code: 1 },
    ),
    'pi.jsonl': piLog(
      assistant([{ type: 'toolCall', id: 'a', name: 'read', arguments: { path: 'a.ts' } }]),
      { role: 'toolResult', toolCallId: 'a', content: 'Gone.', isError: true },
    ),
    'labels.json': '{"failed":["b"]}',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);

  const labels = join(folder, 'labels.json');
  const { stdout } = await evaluateWith('--large', '500', '--labels', labels, folder);
  const { branches, large } = JSON.parse(stdout);
  const failedCalls = (row) => branches.map(({ rows }) => rows[row].failedCalls);
  expect(failedCalls('whole transcript')).toEqual([2, 2, 1]);
  expect(failedCalls(MODEL)).toEqual([1, 1, 1]);
  expect(large).toMatchObject({ transcripts: 1, totals: { [MODEL]: { lowestRecall: 0.5 } } });
});

test.each([
  [
    'Claude Code',
    claudeCodeLog(
      user('<command-name>/clear</command-name>'),
      user('<command-name>/fix</command-name><command-args>the export</command-args>'),
      { ...user('You are an expert.'), line: { isMeta: true } },
      assistant('Fixed.'),
      user('[Request interrupted by user]'),
      { ...assistant('No response requested.'), model: '<synthetic>' },
    ),
    '/fix the export',
  ],
  [
    'Codex',
    codexLog(
      { type: 'message', ...user('<skill>Be an expert.</skill>') },
      { type: 'message', ...user('Fix the export.') },
      { type: 'message', ...assistant('Fixed.') },
    ),
    'Fix the export.',
  ],
  [
    'pi',
    piLog(
      { role: 'bashExecution', command: 'ls', output: 'a.ts' },
      user('Fix the export.'),
      assistant('Fixed.'),
      { ...assistant('And then I'), stopReason: 'aborted' },
    ),
    'Fix the export.',
  ],
])("a merge quotes nothing that %s wrote in another's name", async (_, log, task) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'log.jsonl'), log);
  async function anabranch(...args) {
    const command = [inCheckout('dist/apps/cli/src/main.js'), '--data', folder, '--json', ...args];
    const { ended, output } = startProcess(process.execPath, command, { env: {} });
    await ended;
    return JSON.parse(output.stdout);
  }
  await anabranch('import', join(folder, 'log.jsonl'));
  await anabranch('session', 'branch', 'target', '--from', 'e0');
  const { summary } = await anabranch('session', 'merge', 'main', '-b', 'target', '--summarize');
  expect(summary.match(/(?<=^- ).*(?= \[e)/gm)).toEqual([task, 'Fixed.']);
});
