// Detects failures that a small model made up. They would make the next agent avoid an approach that works.

import { textOf } from '#formats';
import { stepsIn } from '../calls/steps.js';
import { convertTextActions } from '../calls/text-actions/convert.js';
import type { Thread } from '../summarizer.js';
import { unquoted } from './text/claims.js';
import { topicsOf } from './text/words.js';

const REPORTS_A_FAILURE =
  /\b(?:failed|(?:was|were|is|got|been) (?:denied|declined|refused|rejected|blocked|unable|unsuccessful)|could(?: not|n't) (?:be )?(?:process|complete|proceed)\w*)\b/i;
/** Matches phrases that report no actual failure, such as "nothing failed" or the opinion "failed to help". */
const REPORTS_NONE =
  /\b(?:no|none|nothing|neither|never|not|if|whether|0)\b[^,;]{0,40}\b(?:failed|denied|declined|refused|rejected|blocked)|\bfailed to (?:help|improve|meet|reach|beat|reduce|speed|satisfy|make)/i;
/** Matches words that hint at a problem. The list is broad, since an extra match only makes the check more lenient. */
const PROBLEM_WORD =
  /n['’]t\b|\b(?:(?<!")no|not|never|cannot|unable|fail\w*|\w*errors?|\w*exceptions?|den(?:y|ied)|declin\w+|refus\w+|reject\w*|block\w*|unfortunately|sorry|wrong|bugs?|br(?:eaks?|oken?)|crash\w*|time(?:d )?outs?|hangs?|dead\w*|worse|slow\w*|stale|barely|still|too|abandon\w*|revert\w*|instead|insufficient|invalid|missing|leak\w*|los(?:es|t))\b/i;

/** Collects the stems of words in and before messages that mention a problem, or in the whole branch if a call failed. */
export function problemTopicsIn(threads: readonly Thread[]): Set<string> {
  const problems = new Set<string>();
  for (const { branch, messages } of threads) {
    const unsuccessful = stepsIn(convertTextActions(messages)).filter(
      ({ failed, output }) => failed || output === undefined,
    );
    const entries = new Set(unsuccessful.map(({ entry }) => entry));
    const texts = messages.map(({ role, parts }) => (role === 'system' ? '' : textOf(parts)));
    const hasProblem = messages.map(
      ({ entry }, at) => entries.has(entry) || PROBLEM_WORD.test(texts[at] ?? ''),
    );
    // Include the message before each problem, because it often names what was tried.
    const near = texts.filter((_text, at) => hasProblem[at] || hasProblem[at + 1]);
    // If any call really failed, a summary may fairly say that anything on this branch failed.
    const about = unsuccessful.length > 0 ? texts : near;
    for (const text of about.length > 0 ? [branch, ...about] : [])
      for (const topic of topicsOf(text.replaceAll('_', ' '))) problems.add(topic);
  }
  return problems;
}

/** Whether a claim says that something failed although the transcript shows no problem with it. */
export function inventsAFailure(
  claim: string,
  problems: ReadonlySet<string>,
  known: ReadonlySet<string>,
): boolean {
  const said = unquoted(claim);
  if (!REPORTS_A_FAILURE.test(said) || REPORTS_NONE.test(said)) return false;
  // Ignore words that the transcript lacks, because they could be a paraphrase of anything in it.
  const topics = topicsOf(claim.replaceAll('_', ' ')).filter((topic) => known.has(topic));
  return topics.length === 0 ? problems.size === 0 : !topics.some((topic) => problems.has(topic));
}
