// Judges whether an answer is about the transcript, by the words that they share.

import type { Evidence } from './evidence.js';
import { languageOf } from './text/languages.js';
import { isGrammar, topicsOf, wordsOf } from './text/words.js';

/** The share of a summary's distinct content words that must also occur in the transcript. */
const MIN_SHARED = { amongFewWords: 0.25, usual: 0.4, strict: 0.6 };
const FEW_TOPICS = 12;
/** A transcript of up to this many words may be summarised by a bare outcome, such as "It did not work". */
const SHORT_TRANSCRIPT_WORDS = 150;
/** A transcript with this many distinct stems shares half of any text's words by chance, so the check is stricter. */
const RICH_TRANSCRIPT_STEMS = 700;
/** A summary is suspiciously long above `times` × the transcript's words + `plus`. One with headings may be longer. */
const LONGEST = { plain: { times: 1, plus: 60 }, structured: { times: 2, plus: 150 } };
const VERDICT = { minWords: 3, maxNewTopics: 3 };
const OUTCOME =
  /\b(?:work(?:s|ed)|not work|fail\w*|pass(?:es|ed)|succe\w+|fix\w*|broke\w*|error|found|better|best|dead end|no luck|timed out|crash\w*|unreachable|refused|rejected)\b/i;
const REPORTS = /\b(?:user|customer|agent|assistant|branch|asked|wanted|tried)\b/i;
const KEYWORDS_ALONE = /^[a-z]+(?: [a-z]+){5,}$/;
const LIKE_CODE = /[a-z][A-Z]|\w_\w|[A-Za-z]\d|^[A-Z]{5}/;

interface Overlap {
  readonly words: readonly string[];
  readonly topics: readonly string[];
  readonly shared: readonly string[];
}

function sharesEnough({ words, topics, shared }: Overlap, evidence: Evidence): boolean {
  const share = shared.length / topics.length;
  const hasAName = words.some((word) => LIKE_CODE.test(word) && evidence.has(word));
  if (evidence.eventStems.size >= RICH_TRANSCRIPT_STEMS && !hasAName) {
    const spoken = topics.filter((topic) => evidence.spokenStems.has(topic)).length / topics.length;
    return (share + spoken) / 2 >= MIN_SHARED.strict || share === 1;
  }
  const hasFewWords =
    evidence.words <= SHORT_TRANSCRIPT_WORDS || (topics.length <= FEW_TOPICS && shared.length > 1);
  return share >= (hasFewWords ? MIN_SHARED.amongFewWords : MIN_SHARED.usual);
}

/** Returns 'empty' or 'unrelated' if a summary must be rejected. `isStructured` means that it has headings or citations. */
export function checkRelevance(
  text: string,
  isStructured: boolean,
  evidence: Evidence,
): 'empty' | 'unrelated' | undefined {
  const words = wordsOf(text);
  const topics = [...new Set(topicsOf(text))];
  const shared = topics.filter((topic) => evidence.eventStems.has(topic));
  const isShort = evidence.words <= SHORT_TRANSCRIPT_WORDS;
  const namesABranch =
    evidence.branches.length > 1 && evidence.branches.some((name) => words.includes(name));
  const isVerdict =
    words.length >= VERDICT.minWords &&
    OUTCOME.test(text) &&
    topics.length - shared.length <= VERDICT.maxNewTopics;
  if (isVerdict && (isShort || namesABranch)) return undefined;
  if (topics.length === 0 || (KEYWORDS_ALONE.test(text) && words.every((word) => !isGrammar(word))))
    return 'empty';

  // An answer that is much longer than the transcript and uses different words is made up.
  const { times, plus } = LONGEST[isStructured ? 'structured' : 'plain'];
  const isInflated = words.length > times * evidence.words + plus;
  if (isInflated && shared.length < topics.length * MIN_SHARED.strict) return 'unrelated';
  if (sharesEnough({ words, topics, shared }, evidence)) return undefined;
  if (words.length < VERDICT.minWords) return 'empty';

  // An answer in another language shares only names and numbers with the transcript, and a short one may have none.
  const language = languageOf(text) ?? 'English';
  if (language === (evidence.language ?? 'English')) return 'unrelated';
  const isReport = isStructured || (language === 'English' && REPORTS.test(text));
  const least = isReport ? Number(!isShort) : Math.min(2, topics.length / 10);
  const hasANumber = words.some((word) => /^\d+$/.test(word) && evidence.has(word));
  return shared.length >= least || hasANumber ? undefined : 'unrelated';
}
