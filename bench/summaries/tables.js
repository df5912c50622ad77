// Adds up the counts, and prints them.

import { CASES, WHOLE } from './cases.js';
import { TOPICS } from './questions.js';
import { WAYS } from './search.js';

const KINDS = {
  requests: 'Requests',
  failedCalls: 'Failed calls',
  errorTexts: 'Error texts',
  actions: 'Completed actions',
  changedFiles: 'Changed files',
  filePaths: 'Files named in calls',
  lastTest: 'Last test result',
  namesNeeded: 'Names needed next',
  namesDeclared: '- that it had declared',
  namesSearched: '- that it searched for',
};

function sumOf(list) {
  const sum = {};
  for (const counts of list) {
    for (const [name, value] of Object.entries(counts ?? {})) sum[name] = (sum[name] ?? 0) + value;
  }
  return sum;
}

/** Sums the counts of each report row over the given points. */
export function totalsOf(points) {
  const lowest = (ratio) => {
    const ratios = points.map(({ rows }) => ratio(rows)).filter(Number.isFinite);
    return ratios.length > 0 ? Math.min(...ratios) : null;
  };
  const totalOf = (row) => ({
    ...sumOf(points.map(({ rows }) => rows[row].counts)),
    lowestRecall: lowest((rows) => rows[row].counts.failedCalls / rows[WHOLE].counts.failedCalls),
    lowestCompression: lowest((rows) => rows[row].counts.tokensBefore / rows[row].counts.tokens),
  });
  return Object.fromEntries(Object.keys(points[0]?.rows ?? {}).map((row) => [row, totalOf(row)]));
}

/** Sums the counts of recall after one search over the given points, for each kind of fact. */
export function searchTotalsOf(points) {
  const totals = Object.keys(KINDS).map((kind) => [
    kind,
    sumOf(points.map(({ search }) => search[kind])),
  ]);
  return Object.fromEntries(totals.filter(([, { all }]) => all > 0));
}

/** Adds up what it cost the model to write its summaries. */
export function effortOf(points) {
  const attempts = points.flatMap(({ rows }) =>
    Object.values(rows).flatMap(({ report }) => report ?? []),
  );
  const failed = attempts.filter(({ failure }) => failure).length;
  const reasons = attempts.flatMap(({ checks }) => checks?.rejected ?? []);
  return {
    landed: attempts.length - failed,
    failed,
    rejected: sumOf(reasons.map((reason) => ({ [reason]: 1 }))),
    removedClaims: attempts.reduce((sum, { checks }) => sum + (checks?.removedClaims ?? 0), 0),
    usage: sumOf(attempts.map(({ usage }) => usage)),
    seconds: Math.round(attempts.reduce((sum, { seconds }) => sum + seconds, 0)),
  };
}

/** How many questions each context got right, by topic. `chance` is what guessing would get. */
export function scoresOf(questions) {
  const counted = (worth) =>
    sumOf(
      questions.map((question) => ({ [question.topic]: worth(question), all: worth(question) })),
    );
  const scoreOf = (row) => ({
    ...counted(({ replies, answer }) => Number(replies[row].choice === answer)),
    unreadable: questions.filter(({ replies }) => replies[row].choice === -1).length,
  });
  const rows = Object.keys(questions[0]?.replies ?? {}).map((row) => [row, scoreOf(row)]);
  return {
    questions: counted(() => 1),
    chance: counted(({ choices }) => 1 / choices.length),
    right: Object.fromEntries(rows),
  };
}

/** Formats a percentage, rounded down so that a figure just short of a target does not seem to meet it. */
const percent = (part, all) => `${(Math.floor((1000 * part) / all) / 10).toFixed(1)}%`;

/** Prints a table as Markdown, ready for the manual. */
function printTable(title, rows) {
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => `${row[at]}`.length)));
  const line = (cells) =>
    `| ${cells.map((cell, at) => `${cell}`.padEnd(widths[at])).join(' | ')} |`;
  const [head, ...body] = rows;
  const rule = widths.map((width) => '-'.repeat(width));
  console.log([`${title}\n`, ...[head, rule, ...body].map(line), ''].join('\n'));
}

function printTotals(title, { [WHOLE]: all, ...rows }) {
  if (!all) return;
  const line = (heading, whole, cell) => [heading, whole, ...Object.values(rows).map(cell)];
  const ratio = (value) => (Number.isFinite(value) ? value.toFixed(1) : '');
  const meanTokens = ({ tokens, written }) => (written ? Math.round(tokens / written) : '');
  printTable(`${title} (${all.written} summarised)`, [
    ['', 'In all', ...Object.keys(rows)],
    ...Object.entries(KINDS)
      .filter(([kind]) => all[kind] > 0)
      .map(([kind, heading]) => line(heading, all[kind], (row) => percent(row[kind], all[kind]))),
    ...(all.failedCalls > 0
      ? [line('Failed calls, worst branch', '', (row) => percent(row.lowestRecall, 1))]
      : []),
    line('Invented names', '', (row) => row.invented),
    line('Mean tokens', meanTokens(all), meanTokens),
    line('Compression', '', (row) => ratio(row.tokensBefore / row.tokens)),
    line('Lowest compression', '', (row) => ratio(row.lowestCompression)),
    ...(Object.values(rows).some((row) => row.unwritten)
      ? [line('Not written', '', (row) => row.unwritten)]
      : []),
  ]);
}

function printSearch(title, totals) {
  if (Object.keys(totals).length === 0) return;
  printTable(`${title}: recall after one search`, [
    ['', 'In all', ...Object.values(WAYS), 'Searches', 'Mean tokens'],
    ...Object.entries(totals).map(([kind, counts]) => [
      KINDS[kind],
      counts.all,
      ...Object.keys(WAYS).map((way) => percent(counts[way], counts.all)),
      counts.searches,
      counts.searches ? Math.round(counts.tokens / counts.searches) : '',
    ]),
  ]);
}

export function printEfforts(byModel) {
  const listed = (counts) =>
    Object.entries(counts)
      .map(([name, count]) => `${count} ${name}`)
      .join(', ');
  printTable('What the summaries took', [
    [
      'Model',
      'Landed',
      'Failed',
      'Answers rejected',
      'Claims removed',
      'Calls',
      'Tokens in',
      'Tokens out',
      'Seconds',
    ],
    ...Object.entries(byModel).map(
      ([model, { landed, failed, rejected, removedClaims, usage, seconds }]) => [
        model,
        landed,
        failed,
        listed(rejected) || 0,
        removedClaims,
        usage.calls ?? 0,
        usage.inputTokens ?? 0,
        usage.outputTokens ?? 0,
        seconds,
      ],
    ),
  ]);
}

function printScores({ questions, chance, right }) {
  const topics = [...Object.keys(TOPICS), 'all'];
  const cells = (counts) => topics.map((topic) => Number((counts[topic] ?? 0).toFixed(1)));
  printTable('Test of use: right answers', [
    ['Context', ...topics.map((topic) => TOPICS[topic]?.heading ?? 'In all'), 'No letter'],
    ['(questions)', ...cells(questions), ''],
    ...Object.entries(right).map(([row, counts]) => [row, ...cells(counts), counts.unreadable]),
    ['(chance)', ...cells(chance), ''],
  ]);
}

export function printReport({
  maxTokens,
  transcripts,
  totals,
  large,
  cases,
  search,
  verdicts,
  model,
  use,
}) {
  if (transcripts > 0) console.log(`Transcripts: ${transcripts}. Budget: ${maxTokens} tokens.\n`);
  printTotals(CASES.whole.title, totals);
  if (large.transcripts < transcripts)
    printTotals(`The same, above ${large.above} tokens`, large.totals);
  for (const [name, sums] of Object.entries(cases)) printTotals(CASES[name].title, sums);
  for (const [name, sums] of Object.entries(search)) printSearch(CASES[name].title, sums);
  if (model) printEfforts({ [model.name]: model });
  if (use) printScores(use);
  if (verdicts)
    console.log(`Verdicts kept in ${maxTokens} tokens: ${verdicts.kept} of ${verdicts.branches}`);
}
