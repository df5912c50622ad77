// Measures how much of real transcripts reaches a summary. See docs/summary-quality.md for the method.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { Command, InvalidArgumentError } from 'commander';
import { estimateText } from '#formats';
import { wholeText } from './baselines.js';
import { CASES, LAST_MESSAGES, measuredPoints } from './cases.js';
import { branchesIn, withEngine } from './engine.js';
import { questionsAbout } from './questions.js';
import { effortOf, printReport, scoresOf, searchTotalsOf, totalsOf } from './tables.js';
import { transcriptOf } from './transcript.js';
import { answered } from './use.js';
import { verdictsKept } from './verdicts.js';
import { configuredModel, NO_MODEL, rowOf, writerOf } from './writers.js';

const USUAL_BRANCHES = '64';

function positive(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

function range(text) {
  const [, from, to] = /^(\d+)-(\d+)$/.exec(text)?.map(Number) ?? [];
  if (from > to) throw new InvalidArgumentError('The first run must not come after the last.');
  return from === undefined ? { from: 0, to: positive(text) - 1 } : { from, to };
}

function caseNames(text) {
  if (text.split(',').every((name) => Object.hasOwn(CASES, name)))
    return [...new Set(text.split(','))];
  throw new InvalidArgumentError(`The cases are ${Object.keys(CASES).join(', ')}.`);
}

const program = new Command('npm run eval:summaries --');
program
  .argument('[path...]', 'transcripts or folders of them, as "anabranch import" takes them')
  .option('--tokens <n>', 'the budget of each summary', positive, 3000)
  .option(
    '--runs <n|from-to>',
    'of a file with several runs, the first n, or a range counted from 0',
    range,
  )
  .option(
    '--cases <list>',
    `of ${Object.keys(CASES).join(',')} (default: all, or "whole" with a model)`,
    caseNames,
  )
  .option('--cuts <n>', 'at how many points the case "cuts" cuts each run', positive, 3)
  .addOption(
    program
      .createOption('--verdicts [n]', 'merge so many generated branches, and count their verdicts')
      .preset(USUAL_BRANCHES)
      .argParser(positive),
  )
  .option('--use', 'have the configured model answer questions about each branch')
  .option('--reader-only', 'have the model only answer the questions, and write no summary')
  .option('--questions <n>', 'the most questions on each topic, for each branch', positive, 2)
  .option('--large <n>', 'report the branches above so many tokens apart', positive, 20_000)
  .option('--labels <file>', 'a JSON file whose "failed" lists the ids of further failed calls')
  .option('--misses', 'print each fact that a summary lacks, and each name that it invents')
  .option('--show', 'print each summary')
  .option('--save <folder>', 'save each summary, with what it lacks and what the checks did')
  .option('--json', 'print the counts as JSON')
  .parse();
const options = program.opts();
const { tokens: maxTokens, cuts, labels } = options;

const exit = (message) => program.error(message, { exitCode: 2 });

function orExit(subject, work) {
  try {
    return work();
  } catch (error) {
    return exit(`${subject}: ${error.message}`);
  }
}

if (program.args.length === 0 && !options.verdicts) exit('Name a transcript, or give --verdicts.');
const model = orExit('The settings', configuredModel);
const writer = options.readerOnly ? undefined : model;
const labelled = new Set(labels && orExit(labels, () => JSON.parse(readFileSync(labels)).failed));
const cases = options.cases ?? (model ? ['whole'] : Object.keys(CASES));
if (options.use && !model) exit('--use needs a model. Set the ANABRANCH_LLM_… variables.');
if (options.use && !cases.includes('whole')) exit('--use needs the case "whole".');
if (options.save) orExit(options.save, () => mkdirSync(options.save, { recursive: true }));

let saved = 0;

/** Saves a text to a numbered file, since transcripts in different folders may have the same name. */
function save(title, extension, text) {
  const name = `${`${++saved}`.padStart(3, '0')}-${title.replace(/[^\w.-]+/g, '-').slice(-150)}`;
  if (options.save) writeFileSync(join(options.save, `${name}.${extension}`), `${text}\n`);
}

/** Prints a progress line. With --json it goes to standard error, so that standard output stays valid JSON. */
const say = (text) => console[options.json ? 'error' : 'log'](stripVTControlCharacters(text));

function tell(title, { text, misses, report = [] }) {
  for (const { failure } of report.filter((attempt) => attempt.failure)) {
    console.error(failure);
    process.exitCode = 1;
  }
  const lacking = Object.entries(misses).flatMap(([kind, list]) =>
    list.map((label) => `  ${kind}: ${label}`),
  );
  const attempts = report.map((attempt) => `  ${JSON.stringify(attempt)}`);
  const notes = [
    ...(report.length > 0 ? ['\n=== Attempts', ...attempts] : []),
    '\n=== Misses',
    ...lacking,
  ];
  save(title, 'txt', [text, ...notes].join('\n'));

  const showsMisses = options.misses && lacking.length > 0;
  if (options.show || showsMisses) say(`=== ${title}`);
  if (options.show) say(`${text}\n`);
  if (showsMisses) say(lacking.join('\n'));
}

async function used(name, transcript, { rows }) {
  const contexts = [NO_MODEL, ...(writer ? [rowOf(writer)] : []), LAST_MESSAGES].map((row) => [
    row,
    rows[row].text,
  ]);
  const questions = questionsAbout(transcript, options.questions);
  const answers = await answered(questions, Object.fromEntries(contexts), model);
  save(`${basename(name)}, questions`, 'json', JSON.stringify(answers, null, 2));
  return answers;
}

async function measured(branch) {
  const transcript = transcriptOf(branch, labelled);
  const write = writerOf(branch.material, writer, maxTokens);
  const points = [];
  const method = { cases, cuts, maxTokens, write, store: branch.store };
  for await (const point of measuredPoints(transcript, method)) {
    const place = point.end === Infinity ? point.case : `${point.case} before e${point.end}`;
    for (const [row, result] of Object.entries(point.rows)) {
      if (result.isOurs) tell(`${basename(branch.name)}, ${place}, ${row}`, result);
    }
    points.push(point);
  }
  const whole = points.find((point) => point.case === 'whole');
  const answers = options.use ? await used(branch.name, transcript, whole) : [];
  return { name: branch.name, tokens: estimateText(wholeText(transcript)), points, answers };
}

const pointsOf = (branches, name) =>
  branches.flatMap(({ points }) => points.filter((point) => point.case === name));

function reportOf(branches, verdicts) {
  const above = branches.filter(({ tokens }) => tokens > options.large);
  const totals = (some, name = 'whole') => totalsOf(pointsOf(some, name));
  const others = (some) =>
    Object.fromEntries(
      cases.filter((name) => name !== 'whole').map((name) => [name, totals(some, name)]),
    );
  return {
    maxTokens,
    transcripts: branches.length,
    totals: totals(branches),
    large: { above: options.large, transcripts: above.length, totals: totals(above) },
    cases: others(branches),
    search: Object.fromEntries(
      cases.map((name) => [name, searchTotalsOf(pointsOf(branches, name))]),
    ),
    model: writer && { name: rowOf(writer), ...effortOf(branches.flatMap(({ points }) => points)) },
    use: options.use && scoresOf(branches.flatMap(({ answers }) => answers)),
    verdicts: verdicts && { branches: verdicts.branches, kept: verdicts.kept },
    branches: branches.map(({ name, tokens }, at) => ({
      name,
      tokens,
      rows: totals([branches[at]]),
      cases: others([branches[at]]),
    })),
  };
}

async function evaluate(engine) {
  const branches = [];
  for await (const branch of branchesIn(engine, program.args, options.runs))
    branches.push(await measured(branch));
  if (program.args.length > 0 && branches.length === 0)
    throw new Error('No transcript has a message.');
  const verdicts = options.verdicts && (await verdictsKept(engine, options.verdicts));
  if (verdicts) tell('verdicts', { text: verdicts.text, misses: { verdict: verdicts.misses } });
  return reportOf(branches, verdicts);
}

// Pass the budget only for --verdicts, the one case that the engine summarises: it refuses very small budgets.
const report = await withEngine(options.verdicts && maxTokens, evaluate).catch((error) =>
  exit(error.message),
);
if (options.json) console.log(JSON.stringify(report));
else printReport(report);
