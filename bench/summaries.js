// How much of real transcripts reaches a summary. See docs/summaries.md for the method.

import { readFileSync } from 'node:fs';
import { Command, InvalidArgumentError } from 'commander';
import { decodeUtf8, estimateText, parseJson, readTranscriptFile, viewOf } from '#formats';
import { ExtractiveSummarizer, LlmSummarizer, summarize, SummaryFailure } from '#summarizer';
import { llmSettings } from '../dist/apps/server/src/settings/llm-settings.js';
import { countKept, factsIn, lastWithin, plainText } from './recall.js';

const KINDS = { failedCalls: 'Failed calls', errorTexts: 'Error texts', filePaths: 'File paths' };

function positive(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

const program = new Command('npm run eval:summaries --')
  .argument('<file...>', 'transcripts, as "anabranch import" takes them')
  .option('--tokens <n>', 'the budget of each summary', positive, 3000)
  .option('--runs <n>', 'take only the first runs of a file that holds several', positive)
  .option('--json', 'print the counts as JSON')
  .parse();
const { tokens: maxTokens, runs: mostRuns, json } = program.opts();

function orExit(subject, work) {
  try {
    return work();
  } catch (error) {
    return program.error(`${subject}: ${error.message}`, { exitCode: 2 });
  }
}

/** A branch starts after the system prompt, so that is no part of what is summarised. */
function transcriptsIn(file) {
  const document = parseJson(decodeUtf8(readFileSync(file), 'The file').trim(), 'The file');
  const runs = document?.[0] && !document[0].role ? document.slice(0, mostRuns) : [document];
  return runs.map((run) => {
    const { format, messages } = readTranscriptFile(Buffer.from(JSON.stringify(run)), {});
    return messages
      .map((text, at) => ({ ...viewOf(format, JSON.parse(text)), entry: `e${at + 1}` }))
      .filter(({ role }) => role !== 'system');
  });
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

async function summaryBy(summarizer, messages) {
  const entries = new Set(messages.map(({ entry }) => entry));
  const threads = [{ branch: 'main', messages }];
  const request = { purpose: 'merge', threads, maxTokens, mayCite: (id) => entries.has(id) };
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
const transcripts = program.args.flatMap((file) => orExit(file, () => transcriptsIn(file)));
const summarizers = {
  ...(model && { [`${model.provider}/${model.model}`]: new LlmSummarizer(model) }),
  extractive: new ExtractiveSummarizer(),
};

const totals = {};
function count(row, facts, text, tokensBefore) {
  const total = (totals[row] ??= {});
  const counts = { tokensBefore, tokens: estimateText(text), unwritten: 0 };
  // A summary that was not written keeps nothing, and must not pass for a short one.
  if (text === '') Object.assign(counts, { tokensBefore: 0, unwritten: 1 });
  for (const kind of Object.keys(KINDS)) counts[kind] = countKept(facts[kind], text);
  for (const [name, value] of Object.entries(counts)) total[name] = (total[name] ?? 0) + value;
}

for (const messages of transcripts) {
  const [facts, whole] = [factsIn(messages), plainText(messages)];
  const texts = { 'whole transcript': whole };
  for (const [name, summarizer] of Object.entries(summarizers)) {
    const { text, prose } = await summaryBy(summarizer, messages);
    Object.assign(texts, { [name]: text, [`${name}, without the ledger`]: prose });
  }
  texts['last messages'] = lastWithin(whole, maxTokens);
  for (const [row, text] of Object.entries(texts)) count(row, facts, text, estimateText(whole));
}

function shown(total) {
  const all = totals['whole transcript'];
  const shares = Object.entries(KINDS).map(([kind, title]) => [
    title,
    all[kind] ? `${Math.round((100 * total[kind]) / all[kind])}% (${total[kind]})` : 'none',
  ]);
  return {
    ...Object.fromEntries(shares),
    'Mean tokens': Math.round(total.tokens / (transcripts.length - total.unwritten)),
    Compression: Number((total.tokensBefore / total.tokens).toFixed(1)),
    'Not written': total.unwritten,
  };
}

if (json) console.log(JSON.stringify({ transcripts: transcripts.length, maxTokens, totals }));
else {
  console.log(`${transcripts.length} transcripts, each within ${maxTokens} tokens`);
  console.table(Object.fromEntries(Object.entries(totals).map(([row, sum]) => [row, shown(sum)])));
}
