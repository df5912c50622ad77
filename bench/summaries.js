// How much of real transcripts reaches a summary. See docs/summaries.md for the method.

import { readFileSync } from 'node:fs';
import { Command, InvalidArgumentError } from 'commander';
import { estimateText } from '#formats';
import { LlmSummarizer, summarize, SummaryFailure } from '#summarizer';
import { llmSettings } from '../dist/apps/server/src/settings/llm-settings.js';
import { branchesIn } from './branches.js';
import { countKept, factsIn, lastWithin, plainText } from './recall.js';
import { recordedFailures } from './recorded-failures.js';

const WHOLE = 'whole transcript';
const KINDS = { failedCalls: 'Failed calls', errorTexts: 'Error texts', filePaths: 'File paths' };

function positive(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

const program = new Command('npm run eval:summaries --')
  .argument('<path...>', 'transcripts or folders of them, as "anabranch import" takes them')
  .option('--tokens <n>', 'the budget of each summary', positive, 3000)
  .option('--runs <n>', 'take only the first runs of a file that holds several', positive)
  .option('--large <n>', 'report the branches above so many tokens apart', positive, 20_000)
  .option('--labels <file>', 'a JSON file whose "failed" lists the ids of further failed calls')
  .option('--json', 'print the counts as JSON')
  .parse();
const { tokens: maxTokens, runs: mostRuns, large, labels, json } = program.opts();

function orExit(subject, work) {
  try {
    return work();
  } catch (error) {
    return program.error(`${subject}: ${error.message}`, { exitCode: 2 });
  }
}

function configuredModel() {
  const given = Object.entries(process.env)
    .filter(([name, value]) => name.startsWith('ANABRANCH_LLM_') && value !== '')
    .map(([name, value]) => [
      name
        .replace('ANABRANCH_', '')
        .toLowerCase()
        .replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
      value,
    ]);
  return llmSettings(Object.fromEntries(given));
}

async function summaryBy(summarizer, material) {
  const request = { ...material, purpose: 'merge', maxTokens };
  try {
    return await summarize(summarizer, request, { signal: new AbortController().signal });
  } catch (error) {
    if (!(error instanceof SummaryFailure)) throw error;
    console.error(error.message);
    process.exitCode = 1;
    return { text: '', prose: '' };
  }
}

const model = orExit('The settings', configuredModel);
const labelled = new Set(labels && orExit(labels, () => JSON.parse(readFileSync(labels)).failed));
const summarizers = {
  ...(model && { [`${model.provider}/${model.model}`]: new LlmSummarizer(model) }),
  extractive: undefined,
};

function countsOf(facts, text, tokensBefore) {
  const kept = Object.keys(KINDS).map((kind) => [kind, countKept(facts[kind], text)]);
  // A summary that was not written keeps nothing, and must not pass for a short one.
  const size = text === '' ? { tokensBefore: 0, unwritten: 1 } : { tokensBefore, unwritten: 0 };
  return { ...Object.fromEntries(kept), tokens: estimateText(text), ...size };
}

async function measured({ name, material, records }) {
  // Standing orders are no part of the work, and would flatter the compression.
  const messages = material.threads
    .flatMap((thread) => thread.messages)
    .filter(({ role }) => role !== 'system');
  const facts = factsIn(messages, recordedFailures(messages, records, labelled));
  const whole = plainText(messages);
  const texts = { [WHOLE]: whole };
  for (const [row, summarizer] of Object.entries(summarizers)) {
    const { text, prose } = await summaryBy(summarizer, material);
    Object.assign(texts, { [row]: text, [`${row}, without the ledger`]: prose });
  }
  texts['last messages'] = lastWithin(whole, maxTokens);
  const tokens = estimateText(whole);
  const rows = Object.entries(texts).map(([row, text]) => [row, countsOf(facts, text, tokens)]);
  return { name, tokens, rows: Object.fromEntries(rows) };
}

function totalOf(branches, row) {
  const total = {};
  for (const { rows } of branches) {
    for (const [name, value] of Object.entries(rows[row])) total[name] = (total[name] ?? 0) + value;
  }
  const lowest = (ratio) => {
    const ratios = branches.map(({ rows }) => ratio(rows)).filter(Number.isFinite);
    return ratios.length > 0 ? Math.min(...ratios) : null;
  };
  return {
    ...total,
    lowestRecall: lowest((rows) => rows[row].failedCalls / rows[WHOLE].failedCalls),
    lowestCompression: lowest((rows) => rows[row].tokensBefore / rows[row].tokens),
  };
}

function groupOf(branches) {
  const rows = Object.keys(branches[0]?.rows ?? {}).map((row) => [row, totalOf(branches, row)]);
  return { transcripts: branches.length, totals: Object.fromEntries(rows) };
}

const percent = (share) => `${Math.round(100 * share)}%`;

function print(title, { transcripts, totals }) {
  if (transcripts === 0) return;
  const shown = (total) => ({
    ...Object.fromEntries(
      Object.entries(KINDS).map(([kind, heading]) => [
        heading,
        totals[WHOLE][kind]
          ? `${percent(total[kind] / totals[WHOLE][kind])} (${total[kind]})`
          : 'none',
      ]),
    ),
    'Lowest of calls': total.lowestRecall === null ? 'none' : percent(total.lowestRecall),
    'Mean tokens': Math.round(total.tokens / (transcripts - total.unwritten)),
    Compression: Number((total.tokensBefore / total.tokens).toFixed(1)),
    'Lowest compression': Number(total.lowestCompression?.toFixed(1)),
    'Not written': total.unwritten,
  });
  console.log(`${title}: ${transcripts}, each within ${maxTokens} tokens`);
  console.table(Object.fromEntries(Object.entries(totals).map(([row, sum]) => [row, shown(sum)])));
}

const branches = [];
try {
  for await (const branch of branchesIn(program.args, mostRuns))
    branches.push(await measured(branch));
} catch (error) {
  program.error(error.message, { exitCode: 2 });
}
if (branches.length === 0) program.error('No transcript has a message.', { exitCode: 2 });

const all = groupOf(branches);
const above = groupOf(branches.filter(({ tokens }) => tokens > large));
if (json) console.log(JSON.stringify({ maxTokens, ...all, large: above, branches }));
else {
  print('All branches', all);
  print(`Branches above ${large} tokens`, above);
}
