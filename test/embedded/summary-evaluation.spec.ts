import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { inCheckout, scratchFolder } from '../support/folders.js';
import { startLlmStandIn } from '../support/llm-stand-in.js';
import { call, result, turns, user } from '../support/messages.js';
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

async function evaluate(text) {
  const file = join(scratchFolder(), 'run.json');
  writeFileSync(file, text);
  const settings = Object.entries(llm.settings());
  const env = Object.fromEntries(settings.map(([name, value]) => [`ANABRANCH_${name}`, value]));
  const args = [inCheckout('bench/summaries.js'), '--json', '--tokens', '600', file];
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
    'last messages': { ...kept(1, 1, 1), tokens: 600 },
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
