import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { factsIn } from '../../../bench/summaries/facts.js';
import { inventedIn, namesNeededIn } from '../../../bench/summaries/names.js';
import { queryFor } from '../../../bench/summaries/search.js';
import { transcriptOf } from '../../../bench/summaries/transcript.js';
import { Passage } from '../../../bench/summaries/words.js';
import { Deployment } from '../../support/deployment.js';
import { inCheckout, scratchFolder } from '../../support/folders.js';
import { startLlmStandIn } from '../../support/llm-stand-in.js';
import { jsonLines } from '../../support/log-lines.js';
import {
  assistant,
  call,
  range,
  result,
  toolResult,
  toolUse,
  turns,
  user,
} from '../../support/messages.js';
import { startProcess } from '../../support/servers/processes.js';

const MODEL = 'openai-compatible/stand-in';
const WHOLE = 'whole transcript';
const LAST = 'last messages';
const transcript = [
  user('Fix the export.'),
  call('a', 'read', { file_path: 'src/early.ts' }),
  result('a', 'Error: the disk is full'),
  ...turns(20, { tokens: 100 }),
  call('b', 'bash', { command: 'node test/late.js' }),
  result('b', 'Exit code 1\nTypeError: "rows" is undefined\n  at main'),
];

const PROSE = 'I set out to fix the export, but could not read: `Error: the disk is full`.';

let llm;
beforeAll(async () => (llm = await startLlmStandIn()));
afterAll(() => llm.close());

function evaluate(text, ...options) {
  const file = join(scratchFolder(), 'run.json');
  writeFileSync(file, text);
  return evaluateWith(...options, file);
}

/** As `--json` prints it. */
async function reportOf(document, ...options) {
  return JSON.parse((await evaluate(JSON.stringify(document), ...options)).stdout);
}

const evaluateWith = (...given) => run(llm.settings(), given);

async function run(model, given) {
  const settings = Object.entries(model);
  const env = Object.fromEntries(settings.map(([name, value]) => [`ANABRANCH_${name}`, value]));
  const args = [inCheckout('bench/summaries/main.js'), '--json', '--tokens', '600', ...given];
  const { ended, output } = startProcess(process.execPath, args, { env });
  return { code: await ended, ...output };
}

const kept = (failedCalls, errorTexts, filePaths) => ({ failedCalls, errorTexts, filePaths });

test('counts what a model, its ledger and the last messages keep', async () => {
  llm.respond = ({ answer }) => answer(PROSE);
  const { stdout } = await evaluate(`\uFEFF${JSON.stringify(transcript)}\r\n`);
  expect(JSON.parse(stdout).totals).toMatchObject({
    'whole transcript': kept(2, 2, 2),
    [MODEL]: kept(2, 2, 2),
    [`${MODEL}, without the ledger`]: kept(0, 1, 0),
    extractive: kept(2, 2, 2),
    'last messages': { ...kept(1, 1, 1), tokens: 600, lowestRecall: 0.5 },
  });
});

test('a summary that the model does not write keeps nothing, in each chosen run of a file', async () => {
  llm.respond = ({ fail }) => fail(400, 'no');
  const runs = range(4).map(() => ({ traj: transcript }));
  const { code, stdout } = await evaluate(JSON.stringify(runs), '--runs', '1-2');
  expect(code).toBe(1);
  const { totals, model, branches } = JSON.parse(stdout);
  expect(totals[MODEL]).toMatchObject({ ...kept(0, 0, 0), unwritten: 2 });
  expect(model).toMatchObject({ landed: 0, failed: 2 });
  expect(branches.map(({ name }) => name.split(':').at(-1))).toEqual(['1', '2']);
});

test('one search brings back errors that the summary had no room for, which the baselines do not', async () => {
  const failures = range(30).flatMap((n) => [
    call(`c${n}`, 'bash', { command: `deploy service${n}x` }),
    result(`c${n}`, `Error: quota${n} of region${n} is exhausted`),
    ...turns(6, { tokens: 150 }),
  ]);
  const file = join(scratchFolder(), 'run.json');
  writeFileSync(file, JSON.stringify([user('Deploy them all.'), ...failures]));
  const { stdout } = await run({}, ['--tokens', '200', '--cases', 'whole', file]);
  const { all, summary, searched, opened, latest, unrelated } =
    JSON.parse(stdout).search.whole.errorTexts;
  expect({ all, searched, opened }).toEqual({ all: 30, searched: summary, opened: 30 });
  expect(Math.max(summary, latest, unrelated)).toBeLessThan(15);
});

test('a query has no word of its answer', () => {
  const error = { forms: [{ words: ['no', 'module', 'yaml'] }] };
  expect(queryFor('python load_yaml.py --module settings', error)).toBe('settings python');
  expect(queryFor('row_limit.py', { forms: [{ name: 'max_row' }] })).toBe('');
});

test('a file that is no transcript is named', async () => {
  expect(await evaluate('{"a":1}')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/run\.json: The file is not a transcript/),
  });
});

const shell = (id, command, output) => [call(id, 'bash', { command }), result(id, output)];

const read = (messages, patch) =>
  transcriptOf({
    patch,
    records: messages.map((value, at) => ({
      entry: `e${at + 1}`,
      format: 'openai-chat',
      json: JSON.stringify(value),
      value,
      isMerged: true,
    })),
  });

const work = [
  user('Please make the nightly export skip empty rows.'),
  call('a', 'read', { path: '/home/kim/app/src/settings.ts' }),
  result('a', 'export const pageSize = 10;'),
  ...shell(
    'b',
    'cd /home/kim/app && npm test -- rows',
    'Exit code 1\nTypeError: rows is not iterable\n2 failed',
  ),
  call('c', 'write', {
    path: '/home/kim/app/src/rows.ts',
    content: 'function skipEmpty(maxRows, pageSize) {}',
  }),
  result('c'),
  ...shell('d', 'npm test -- rows', '14 passed'),
  ...shell('e', 'git commit -m "Skip empty rows"', '[main 1a2b3c4] Skip empty rows'),
  ...shell('f', 'grep -rn skipEmpty src', 'src/rows.ts'),
  ...shell('g', 'echo maxRows pageSize', ''),
];

test.each([
  ['requests', 'Asked to make the nightly export skip empty rows', 'Asked about the export'],
  ['failedCalls', '- `npm test -- rows` [e4]', '- `npm test -- columns`'],
  ['errorTexts', '"TypeError: rows is not iterable"', 'a TypeError'],
  ['actions', 'Made commit 1a2b3c4', '- `git commit -m …`'],
  ['actions', 'commit: skip empty rows', 'commit: skip full pages'],
  ['changedFiles', '$ROOT is /home/kim/app/src.\n- $ROOT/rows.ts', '- src/a.ts\n- test/rows.ts'],
  ['lastTest', 'Tests: 14 passed', 'Tests: 2 failed, 12 passed'],
])('of the %s, "%s" is kept and "%s" is not', (kind, right, wrong) => {
  const facts = factsIn(read(work))[kind];
  expect(facts.map((fact) => new Passage(right).holds(fact))).toEqual([true]);
  expect(facts.map((fact) => new Passage(wrong).holds(fact))).toEqual([false]);
});

const labelsOf = (facts) =>
  Object.fromEntries(
    Object.entries(facts).map(([kind, list]) => [kind, list.map(({ label }) => label)]),
  );

test('actions written as text are calls, and the patch says which files changed', () => {
  const step = (command, code, output) => [
    assistant(`Next:\n\`\`\`bash\n${command}\n\`\`\``),
    user(`<returncode>${code}</returncode>\n<output>\n${output}\n</output>`),
  ];
  const messages = [
    user('Fix the slow query.'),
    ...step('pip install psycopg', 1, 'ERROR: no matching version'),
    ...step('pip install pg8000', 0, ''),
    ...step('python runtests.py', 0, 'Ran 3 tests in 0.1s\n\nOK'),
  ];
  expect(
    labelsOf(factsIn(read(messages, 'diff --git a/db/query.py b/db/query.py\n'))),
  ).toMatchObject({
    requests: ['Fix the slow query.'],
    failedCalls: ['pip install psycopg'],
    errorTexts: ['ERROR: no matching version'],
    actions: ['pip install pg8000'],
    changedFiles: ['db/query.py'],
    lastTest: ['Ran 3 tests: OK'],
  });
});

test('a name is needed next if the agent made it before the cut and uses it afterwards', () => {
  const neededAfter = namesNeededIn(read(work));
  expect(labelsOf(neededAfter(8))).toEqual({
    namesNeeded: ['skipEmpty', 'maxRows'],
    namesDeclared: ['skipEmpty'],
    namesSearched: ['skipEmpty'],
  });
  expect(neededAfter(6).namesNeeded).toEqual([]);
  const passage = new Passage('I added skipEmpty, with max rows.');
  expect(neededAfter(8).namesNeeded.map((fact) => passage.holds(fact))).toEqual([true, false]);
});

test('a name or a path that the transcript lacks is invented', () => {
  const text = 'skipEmpty is in $ROOT/src/rows.ts, and dropBlank is in src/blank.ts.';
  expect(inventedIn(text, read(work))).toEqual(['dropBlank', 'src/blank.ts']);
});

test('the model is asked from each context, and its letters are scored', async () => {
  const cancel = (id, name, reservation) => [call(id, name, { reservation }), result(id, '{}')];
  const messages = [
    user('Fix the export, and cancel my first trip.'),
    ...cancel('a', 'get_trip', 'KEEP22'),
    ...cancel('b', 'cancel_trip', 'GONE11'),
    ...transcript.slice(1, -2),
  ];
  // The stand-in knows the answer only if the context has it.
  llm.respond = ({ prompt, answer }) => {
    const [context, question] = prompt.split('</earlier_work>');
    if (!question) return answer(PROSE);
    const choice = context.includes('GONE11') ? 'GONE11' : 'KEEP22';
    return answer(question.split('\n').find((line) => line.includes(choice))[0]);
  };
  const folder = scratchFolder();
  const { use } = await reportOf(messages, '--use', '--save', folder);
  expect(use).toMatchObject({
    questions: { done: 1, all: 1 },
    chance: { all: 0.5 },
    right: {
      extractive: { all: 1 },
      [MODEL]: { all: 1 },
      [LAST]: { all: 0 },
      'no context': { all: 0 },
    },
  });
  const saved = readdirSync(folder).find((name) => name.includes('stand-in'));
  expect(readFileSync(join(folder, saved), 'utf8')).toContain(PROSE);
});

test('verdicts are lost where the budget cannot hold them', async () => {
  const verdicts = async (...given) => JSON.parse((await run({}, given)).stdout).verdicts;
  const [few, many] = await Promise.all([
    verdicts('--verdicts', '2'),
    verdicts('--verdicts', '12', '--tokens', '100'),
  ]);
  expect(few).toEqual({ branches: 2, kept: 2 });
  expect(many.kept).toBeLessThan(12);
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
  const { stdout } = await run({}, ['--large', '500', '--labels', labels, folder]);
  const { branches, large } = JSON.parse(stdout);
  const failedCalls = (row) => branches.map(({ rows }) => rows[row].failedCalls);
  expect(failedCalls('whole transcript')).toEqual([2, 2, 1]);
  expect(large).toMatchObject({ transcripts: 1, totals: { [WHOLE]: { failedCalls: 2 } } });
});

test('a log is also cut at even points and at its own compaction, and compacted five times', async () => {
  const use = (id, name, input) => [
    assistant([{ type: 'tool_use', id, name, input }]),
    toolResult(id),
  ];
  const file = join(scratchFolder(), 'log.jsonl');
  const log = claudeCodeLog(
    user('Add a row filter.'),
    ...use('a', 'Write', { file_path: 'src/rows.ts', content: 'export function skipEmpty() {}' }),
    ...range(12).flatMap((at) => [
      toolUse(`t${at}`),
      toolResult(`t${at}`, { content: 'pad '.repeat(320) }),
    ]),
    { ...user('I wrote src/rows.ts, with dropBlank.'), line: { isCompactSummary: true } },
    ...use('b', 'Grep', { pattern: 'skipEmpty' }),
  );
  writeFileSync(file, log);
  const { cuts, tool, compactions } = JSON.parse((await run({}, [file])).stdout).cases;
  expect(cuts).toMatchObject({
    [WHOLE]: { namesSearched: 3 },
    [LAST]: { namesSearched: 0 },
    'masked output': { namesSearched: 3 },
  });
  expect(tool["tool's summary"]).toMatchObject({
    changedFiles: 1,
    requests: 0,
    namesNeeded: 0,
    invented: 1,
  });
  expect(compactions).toMatchObject({
    [WHOLE]: { requests: 1, changedFiles: 1, namesNeeded: 1 },
    extractive: { requests: 1, changedFiles: 1 },
    [LAST]: { requests: 0, changedFiles: 0, namesNeeded: 0 },
  });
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
  const cli = new Deployment({ URL: (await new Deployment().serve()).url });
  const anabranch = async (...args) => JSON.parse((await cli.run(['--json', ...args])).stdout);
  await anabranch('import', join(folder, 'log.jsonl'));
  await anabranch('session', 'branch', 'target', '--from', 'e0');
  const { summary } = await anabranch('session', 'merge', 'main', '-b', 'target', '--summarize');
  expect(summary).toContain(task);
  expect(summary).toContain('Fixed.');
  expect(summary).not.toMatch(/clear|expert|interrupted|No response|a\.ts|And then/);
});
