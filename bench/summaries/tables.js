// Adds up the counts, and prints them.

import { CASES, WHOLE } from './cases.js';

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

export function sumOf(list) {
  const sum = {};
  for (const counts of list) {
    for (const [name, value] of Object.entries(counts ?? {})) sum[name] = (sum[name] ?? 0) + value;
  }
  return sum;
}

/** The sum of each row over some points. */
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

/** What it took a model to write its summaries. */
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

/** Rounded down, so that a figure just short of a target does not seem to meet it. */
export const percent = (part, all) => `${(Math.floor((1000 * part) / all) / 10).toFixed(1)}%`;

/** In Markdown, for the manual. */
export function printTable(title, rows) {
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => `${row[at]}`.length)));
  const line = (cells) =>
    `| ${cells.map((cell, at) => `${cell}`.padEnd(widths[at])).join(' | ')} |`;
  const [head, ...body] = rows;
  const rule = widths.map((width) => '-'.repeat(width));
  console.log([`${title}\n`, ...[head, rule, ...body].map(line), ''].join('\n'));
}

export function printTotals(title, { [WHOLE]: all, ...rows }) {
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

export function printReport({ maxTokens, transcripts, totals, large, cases, verdicts, model }) {
  if (transcripts > 0) console.log(`Transcripts: ${transcripts}. Budget: ${maxTokens} tokens.\n`);
  printTotals(CASES.whole.title, totals);
  if (large.transcripts < transcripts)
    printTotals(`The same, above ${large.above} tokens`, large.totals);
  for (const [name, sums] of Object.entries(cases)) printTotals(CASES[name].title, sums);
  if (model) printEfforts({ [model.name]: model });
  if (verdicts)
    console.log(`Verdicts kept in ${maxTokens} tokens: ${verdicts.kept} of ${verdicts.branches}`);
}
