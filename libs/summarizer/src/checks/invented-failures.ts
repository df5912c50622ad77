// Small models report failures that never happened, and the next agent would then avoid what works.

import { textOf } from '#formats';
import { stepsIn } from '../calls/steps.js';
import { withWrittenCalls } from '../calls/written-calls.js';
import type { Thread } from '../summarizer.js';
import { unquoted } from './claims.js';
import { topicsOf } from './words.js';

const REPORTS_A_FAILURE =
  /\b(?:failed|(?:was|were|is|got|been) (?:denied|declined|refused|rejected|blocked|unable|unsuccessful)|could(?: not|n't) (?:be )?(?:process|complete|proceed)\w*)\b/i;
/** "Nothing failed" reports none, and "failed to help" is a judgement of the writer's. */
const REPORTS_NONE =
  /\b(?:no|none|nothing|neither|never|not|if|whether|0)\b[^,;]{0,40}\b(?:failed|denied|declined|refused|rejected|blocked)|\bfailed to (?:help|improve|meet|reach|beat|reduce|speed|satisfy|make)/i;
/** Words that hint at a problem. The list is broad on purpose: each match can only save a claim from removal. */
const SIGN_OF_TROUBLE =
  /n['’]t\b|\b(?:(?<!")no|not|never|cannot|unable|fail\w*|\w*errors?|\w*exceptions?|den(?:y|ied)|declin\w+|refus\w+|reject\w*|block\w*|unfortunately|sorry|wrong|bugs?|br(?:eaks?|oken?)|crash\w*|time(?:d )?outs?|hangs?|dead\w*|worse|slow\w*|stale|barely|still|too|abandon\w*|revert\w*|instead|insufficient|invalid|missing|leak\w*|los(?:es|t))\b/i;

/** The topics of every call that did not succeed, and of every message that speaks of trouble. */
export function troubledTopicsIn(threads: readonly Thread[]): Set<string> {
  const troubled = new Set<string>();
  for (const { branch, messages } of threads) {
    const unhappy = stepsIn(withWrittenCalls(messages)).filter(
      ({ failed, output }) => failed || output === undefined,
    );
    const entries = new Set(unhappy.map(({ entry }) => entry));
    const texts = messages.map(({ role, parts }) => (role === 'system' ? '' : textOf(parts)));
    const isTroubled = messages.map(
      ({ entry }, at) => entries.has(entry) || SIGN_OF_TROUBLE.test(texts[at] ?? ''),
    );
    // What was tried is often named just before the message that says how it went.
    const near = texts.filter((_text, at) => isTroubled[at] || isTroubled[at + 1]);
    // Once a call has really failed, the whole attempt may be said to have.
    const about = unhappy.length > 0 ? texts : near;
    for (const text of about.length > 0 ? [branch, ...about] : [])
      for (const topic of topicsOf(text.replaceAll('_', ' '))) troubled.add(topic);
  }
  return troubled;
}

/** Whether a claim says that something failed, where the record shows no trouble with it. */
export function inventsAFailure(
  claim: string,
  troubled: ReadonlySet<string>,
  known: ReadonlySet<string>,
): boolean {
  const said = unquoted(claim);
  if (!REPORTS_A_FAILURE.test(said) || REPORTS_NONE.test(said)) return false;
  // Words that the record lacks may be a paraphrase of anything in it.
  const topics = topicsOf(claim.replaceAll('_', ' ')).filter((topic) => known.has(topic));
  return topics.length === 0 ? troubled.size === 0 : !topics.some((topic) => troubled.has(topic));
}
