// Chooses the points at which a transcript is summarised, and measures what each summary or baseline keeps.

import { estimateText } from '#formats';
import { lastMessages, maskedOutput, startWithin, wholeText } from './baselines.js';
import { factsIn } from './facts.js';
import { inventedIn, namesNeededIn } from './names.js';
import { recallAfterSearch } from './search.js';
import { before, cutAt } from './transcript.js';
import { Passage } from './words.js';
import { NO_MODEL } from './writers.js';

export const WHOLE = 'whole transcript';
export const LAST_MESSAGES = 'last messages';

const COMPACTIONS = 5;
/** Only this share of a run is compacted, so that the rest can show which names the agent still needed. */
const COMPACTED_SHARE = 3 / 4;

/** Returns the fractions at which `cuts` cuts divide a transcript into equal parts. */
const evenly = (cuts) => Array.from({ length: cuts }, (_, at) => (at + 1) / (cuts + 1));

const cutsOf = (transcript, shares) => [
  ...new Set(shares.flatMap((share) => cutAt(transcript, share) ?? [])),
];

const inParts = (transcript, end) => [
  ...cutsOf(before(transcript, end), evenly(COMPACTIONS - 1)),
  end,
];

/**
 * Each case lists its points. A point's `ends` delimit the parts that are summarised one after another.
 * Its summary is scored on the `facts` before the last end, on the `names` needed after it, or on both.
 */
export const CASES = {
  whole: { title: 'A merge of the whole', points: () => [{ ends: [Infinity], facts: true }] },
  cuts: {
    title: 'Cut at evenly spaced points',
    points: (transcript, cuts) =>
      cutsOf(transcript, evenly(cuts)).map((end) => ({ ends: [end], names: true })),
  },
  tool: {
    title: "Cut at the tool's own compactions",
    points: ({ lines, messages }) =>
      lines
        .filter(({ toolSummary, at }) => toolSummary && messages[0]?.at < at)
        .map(({ at, toolSummary }) => ({ ends: [at], facts: true, names: true, toolSummary })),
  },
  compactions: {
    title: 'After five compactions',
    points: (transcript) => [
      { ends: inParts(transcript, Infinity), facts: true },
      ...cutsOf(transcript, [COMPACTED_SHARE]).map((end) => ({
        ends: inParts(transcript, end),
        names: true,
      })),
    ],
  },
};

function baselinesOf(transcript, { toolSummary }, maxTokens) {
  return {
    [LAST_MESSAGES]: { text: lastMessages(transcript, maxTokens) },
    'masked output': { text: maskedOutput(transcript, maxTokens) },
    ...(toolSummary && {
      "tool's summary": { text: startWithin(toolSummary, maxTokens), isSummary: true },
      "tool's summary, uncut": { text: toolSummary, isSummary: true },
    }),
  };
}

const mapped = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function scored({ text, isSummary, ...about }, facts, source, tokensBefore) {
  const passage = new Passage(text);
  const missed = mapped(facts, (list) => list.filter((fact) => !passage.holds(fact)));
  const invented = isSummary ? inventedIn(text, source) : [];
  const kept = Object.keys(facts).map((kind) => [kind, facts[kind].length - missed[kind].length]);
  const counts = {
    ...Object.fromEntries(kept),
    invented: invented.length,
    tokens: estimateText(text),
    // A summary that failed to be written is counted separately, so that it does not look like a short one.
    ...(text === ''
      ? { tokensBefore: 0, written: 0, unwritten: 1 }
      : { tokensBefore, written: 1, unwritten: 0 }),
  };
  const misses = { ...mapped(missed, (list) => list.map(({ label }) => label)), invented };
  return { ...about, counts, misses, text };
}

/** Measures each point of each case. `write(ends)` returns the summaries, keyed by their row names in the report. */
export async function* measuredPoints(transcript, { cases, cuts, maxTokens, write, store }) {
  let namesNeededAfter;
  for (const name of cases) {
    for (const point of CASES[name].points(transcript, cuts)) {
      const end = point.ends.at(-1);
      const source = before(transcript, end);
      const facts = {
        ...(point.facts && factsIn(source)),
        ...(point.names && (namesNeededAfter ??= namesNeededIn(transcript))(end)),
      };
      if (!point.facts && facts.namesNeeded.length === 0) continue;
      const tokens = estimateText(wholeText(source));
      const texts = { ...(await write(point.ends)), ...baselinesOf(source, point, maxTokens) };
      const all = { ...mapped(facts, (list) => list.length), tokens, tokensBefore: tokens };
      const rows = {
        [WHOLE]: { counts: { ...all, invented: 0, written: 1, unwritten: 0 } },
        ...mapped(texts, (text) => scored(text, facts, source, tokens)),
      };
      const search = await recallAfterSearch(store, source, facts, texts[NO_MODEL].text);
      yield { case: name, end, rows, search };
    }
  }
}
