// Measures recall after one search: what an agent that has a summary gets back with the product's own tools.

import { findHits, foundOutcome, readAround } from '#agent-tools';
import { estimateText } from '#formats';
import { lastMessages } from './baselines.js';
import { withoutBodies } from './calls.js';
import { callFact, editedBy, errorFact, testResultOf } from './facts.js';
import { Passage, wordsOf } from './words.js';

const QUERY_WORDS = 3;

/** The ways in which a fact can be recalled. Each but the first is the summary together with something more. */
export const WAYS = {
  summary: 'Summary',
  searched: '+ one search',
  opened: '+ its first hit opened',
  latest: '+ last messages',
  unrelated: '+ another query',
};

const wordsOfForms = ({ forms }) =>
  new Set(forms.flatMap(({ words, name }) => words ?? wordsOf(name)));

/**
 * Makes a query from the cue: its longest words, as a model would pick distinctive ones. A word that contains a word of the
 * answer is never used, so the query cannot give the answer away. Returns '' if no word is left.
 */
export function queryFor(cue, fact) {
  const answer = wordsOfForms(fact);
  const words = [...new Set(cue.toLowerCase().match(/[\p{L}\p{N}_]{3,}/gu))];
  return words
    .filter((word) => !wordsOf(word).some((part) => answer.has(part)))
    .sort((a, b) => b.length - a.length)
    .slice(0, QUERY_WORDS)
    .join(' ');
}

const isSame = (a, b) => JSON.stringify(a.forms[0]) === JSON.stringify(b.forms[0]);
const lastPart = (path) => path.split(/[\\/]/).at(-1);
const cueOfCall = (call) => callFact(call).label;

/** Returns the files that the call wrote, or else the first line of its command. */
const placeOfWriting = (call) =>
  editedBy(call).map(lastPart).join(' ') || withoutBodies(call.command ?? '').split('\n')[0];

/** For each kind of fact: what the agent is taken to know, and searches for, when it wants that fact. */
const CUES = {
  // "What error did this command give?"
  errorTexts(fact, failed) {
    const call = failed.findLast((one) => [errorFact(one)].flat().some((it) => isSame(it, fact)));
    return cueOfCall(call);
  },
  // "Which call gave this error?"
  failedCalls(fact, failed) {
    return errorFact(failed.findLast((one) => isSame(callFact(one), fact))).label ?? '';
  },
  // "What was the result of this test run?"
  lastTest: (_, __, calls) => cueOfCall(calls.findLast(testResultOf)),
  // "What did I call it, in this file?"
  namesNeeded({ label }, _, calls) {
    const call = calls.find(({ args }) => args.some(({ value }) => value.includes(label)));
    return call ? placeOfWriting(call) : '';
  },
};

/** Returns the tools' results for a query, as the texts that they show and the tokens that they take. */
async function resultsOf(query, { client, key, ref }) {
  if (query === '') return { searched: '', opened: '', tokens: 0 };
  const found = await findHits(client, { query, session: key, ref });
  const [first] = found.hits;
  const around =
    first && (await readAround(client.session(key), { entry: first.entry, ref, find: query }));
  const shown = around ? [...around.before, around.message, ...around.after] : [];
  const searched = found.hits.map(({ snippet }) => snippet).join('\n');
  return {
    searched,
    opened: [searched, ...shown.map(({ text }) => text)].join('\n'),
    tokens: estimateText(JSON.stringify([foundOutcome(found, key).data, around])),
  };
}

/**
 * Counts, for each kind of fact, how many are recalled in each way. A fact that the summary lacks gets one search, in the
 * history up to the end of `source`. Both baselines get as much as the search and the opened hit: as many tokens of the
 * last messages, and the results of the query for another fact.
 */
export async function recallAfterSearch(store, source, facts, summary) {
  const place = { ...store, ref: source.lines.at(-1).entry };
  const failed = source.calls.filter((call) => call.failed);
  const passage = new Passage(summary);
  const asked = Object.entries(CUES).flatMap(([kind, cueOf]) =>
    (facts[kind] ?? []).map((fact) => {
      const query = queryFor(cueOf(fact, failed, source.calls), fact);
      return { kind, fact, query };
    }),
  );
  const cache = new Map();
  const results = (query) =>
    cache.get(query) ?? cache.set(query, resultsOf(query, place)).get(query);

  const counts = {};
  for (const [at, { kind, fact, query }] of asked.entries()) {
    const count = (counts[kind] ??= { all: 0, searches: 0, tokens: 0 });
    const add = (name, value) => (count[name] = (count[name] ?? 0) + Number(value));
    add('all', 1);
    const isKept = passage.holds(fact);
    add('summary', isKept);
    const texts = {};
    if (!isKept) {
      const { searched, opened, tokens } = await results(query);
      const others = [...asked.slice(at), ...asked.slice(0, at)];
      const other = others.find((one) => one.query !== '' && one.query !== query)?.query ?? '';
      const unrelated = (await results(other)).opened;
      Object.assign(texts, { searched, opened, unrelated, latest: lastMessages(source, tokens) });
      add('searches', query !== '');
      add('tokens', tokens);
    }
    for (const way of Object.keys(WAYS).slice(1))
      add(way, isKept || new Passage(texts[way]).holds(fact));
  }
  return counts;
}
