// Shows that the tests of faults can fail. It plants one bug at a time in a scratch copy of the
// checkout, and exits with 1 if a test that should catch it passes, or if it cannot be planted.
//
//   node test/faults/planted-bugs.js [a part of a bug's name]

import { spawnSync } from 'node:child_process';
import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const COPIED = /^(apps|libs|test|dist|package\.json|jest\.config\.js|tsconfig.*\.json)$/;
/** The installs of other suites take gigabytes. */
const isCopied = (path) => !/\/test\/(agents|console|hosts)\/(node_modules|tools)$/.test(path);
const DEADLINE_MS = 30 * 60_000;

/** For each file, the names of the tests to run. */
const TESTS = {
  steps: '^(an append happens|a merge, until)',
  simulation: 'with seed',
  'merge-races': '',
  'list-append': '',
};

const APPEND = {
  file: 'libs/session-store/src/records/reliable-append.ts',
  at: 'log.append(stream, expected, records)',
};

/** `at` is text that the file holds once. In `put`, `$&` stands for that text. */
const BUGS = [
  {
    name: 'the writer drops the revision check',
    ...APPEND,
    put: 'log.append(stream, await log.lastRevision(stream), records)',
    caughtBy: ['steps', 'simulation', 'list-append'],
  },
  {
    name: 'SQLite drops the revision check',
    file: 'libs/event-log/src/sqlite/sqlite-event-log.ts',
    at: 'expected !== last',
    put: 'false',
    caughtBy: ['list-append'],
  },
  {
    name: 'a command is acknowledged before it is stored',
    file: 'libs/session-store/src/write/session-writer.ts',
    at: 'atStake = batch.settlers.length;',
    put: '$& for (const settle of batch.settlers) settle();',
    caughtBy: ['steps', 'simulation', 'list-append'],
  },
  {
    name: "a snapshot forgets its session's idempotency keys",
    file: 'libs/session-store/src/snapshots/session-codec.ts',
    at: "receipts: index('receipts')",
    put: 'receipts: new HashIndex(session.receipts)',
    caughtBy: ['simulation'],
  },
  {
    name: 'a resend has new ids',
    ...APPEND,
    put: 'log.append(stream, expected, records.map((one) => ({ ...one, id: crypto.randomUUID() })))',
    caughtBy: ['steps', 'simulation', 'list-append'],
  },
  {
    name: 'a worker may report after it has lost its lease',
    file: 'libs/domain/src/workers/decisions.ts',
    at: ' && job.attempt === attempt',
    put: '',
    caughtBy: ['merge-races'],
  },
];

const copy = mkdtempSync(join(tmpdir(), 'anabranch-planted-'));

function run(command, ...args) {
  const options = { cwd: copy, encoding: 'utf8', timeout: DEADLINE_MS, maxBuffer: Infinity };
  const ran = spawnSync(command, args, options);
  if (ran.error) throw ran.error;
  return ran;
}

function build() {
  const { status, stdout } = run(
    'npx',
    'tsc',
    '-p',
    'tsconfig.build.json',
    '--noCheck',
    '--incremental',
  );
  if (status !== 0) throw new Error(`The copy does not build.\n${stdout}`);
}

/** A file that does not load, or a test that is skipped, has caught nothing. */
function outcomeOf(file) {
  const which = ['--testPathPatterns', `/${file}\\.spec`, '--testNamePattern', TESTS[file]];
  const jest = ['run', '-s', 'jest', '--', '--runInBand', '--selectProjects', 'faults', ...which];
  const report = join(copy, 'report.json');
  rmSync(report, { force: true });
  const { stderr } = run('npm', ...jest, '--json', '--outputFile', report);
  const { numFailedTests: failed, numPassedTests: passed } = JSON.parse(
    readFileSync(report, 'utf8'),
  );
  if (failed + passed === 0) throw new Error(`No test of ${file} has run.\n${stderr}`);
  return { failed, stderr, count: `${failed} of ${failed + passed} fail` };
}

/** Says whether each of its tests has caught it. */
function isCaught({ name, file, at, put, caughtBy }) {
  console.log(name);
  const path = join(copy, file);
  const sound = readFileSync(path, 'utf8');
  if (sound.split(at).length !== 2) {
    console.log(`  CANNOT BE PLANTED: ${file} must hold "${at}" once`);
    return false;
  }
  writeFileSync(path, sound.replace(at, put));
  build();
  const survived = caughtBy.filter((test) => {
    const { failed, count } = outcomeOf(test);
    console.log(`  ${failed > 0 ? 'caught by' : 'SURVIVES'} ${test}: ${count}`);
    return failed === 0;
  });
  writeFileSync(path, sound);
  return survived.length === 0;
}

try {
  const bugs = BUGS.filter(({ name }) => name.includes(process.argv[2] ?? ''));
  if (bugs.length === 0) throw new Error('No bug has that in its name.');
  if (spawnSync('redis-server', ['--version']).status !== 0)
    throw new Error('Some of the bugs show only with Redis: put redis-server on the PATH.');
  for (const name of readdirSync(CHECKOUT).filter((one) => COPIED.test(one)))
    cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true, filter: isCopied });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));

  build();
  for (const test of new Set(bugs.flatMap(({ caughtBy }) => caughtBy))) {
    const { failed, stderr, count } = outcomeOf(test);
    if (failed > 0) throw new Error(`${test} fails with no bug planted.\n${stderr}`);
    console.log(`With no bug, ${test}: ${count}`);
  }
  process.exitCode = bugs.map(isCaught).every(Boolean) ? 0 : 1;
} finally {
  rmSync(copy, { recursive: true, force: true });
}
