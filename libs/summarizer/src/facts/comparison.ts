// Ranks the sentences of several branches' outcomes. Branches that ran the same plan describe it in the same words, so
// a sentence that only one branch has is more likely to be its conclusion. This works in any language.

import { countEach } from '../collections.js';
import type { Fact } from '../ledger/fact.js';
import { sentencesIn } from '../quotes/sentences.js';
import { RESULT_SCORE, sentenceScore } from '../quotes/scores.js';

/** A sentence is boilerplate if more than this share of the branches has one like it. */
const COMMON = 1 / 4;
const PENALTY_FOR_BOILERPLATE = 3.5;

/** Strips numbers, paths and identifiers from a sentence, so that similar sentences compare as equal. */
const patternOf = (sentence: string): string =>
  sentence
    .split(' ')
    .filter((word) => !/[\d_/`]/.test(word))
    .join(' ');

export function compareOutcomes(outcomes: readonly Fact[]): readonly Fact[] {
  if (outcomes.length < 2) return outcomes;
  const sentences = outcomes.map((fact) => sentencesIn(fact.text).map(({ text }) => text));
  // Each branch counts once for a sentence, however often it repeats that sentence.
  const exactly = countEach(sentences.flatMap((list) => [...new Set(list)]));
  const alike = countEach(sentences.flatMap((list) => [...new Set(list.map(patternOf))]));
  const isCommon = (count = 0): boolean => count > Math.max(1, outcomes.length * COMMON);
  const scoreOf: Fact['scoreOf'] = (sentence, isAtAnEnd) => {
    const isBoilerplate =
      sentenceScore(sentence) < RESULT_SCORE && isCommon(alike.get(patternOf(sentence.text)));
    const isOwn = !isCommon(exactly.get(sentence.text));
    return (
      sentenceScore(sentence, isAtAnEnd) +
      2 * Number(isOwn) -
      PENALTY_FOR_BOILERPLATE * Number(isBoilerplate)
    );
  };
  return outcomes.map((fact) => ({ ...fact, scoreOf }));
}
