// Whether an answer is about the record, judged by the words that they share.

import type { Evidence } from './evidence.js';
import { languageOf } from './languages.js';
import { topicsOf, wordsOf } from './words.js';

/** Of an answer's distinct topics, the record has to have this share. */
const LEAST_SHARED = { usual: 0.4, amongFewWords: 0.25, ofALongerAnswer: 0.6 };
/** So short a record has few words to share, and a verdict may be all that there is to say of it. */
const WORDS_OF_A_SHORT_RECORD = 150;
const FEW_TOPICS = 12;
const VERDICT = { leastWords: 3, mostNewTopics: 3 };
const OUTCOME =
  /\b(?:work(?:s|ed)|not work|fail\w*|pass(?:es|ed)|succe\w+|fix\w*|broke\w*|error|found|better|best|dead end|no luck|timed out|crash\w*|unreachable|refused|rejected)\b/i;
const REPORTS = /\b(?:user|customer|agent|assistant|branch|asked|wanted|tried)\b/i;

/** `isStructured`: the answer has the headings or the citations that a summary is asked for. */
export function faultOfRelevance(
  text: string,
  isStructured: boolean,
  evidence: Evidence,
): 'empty' | 'unrelated' | undefined {
  const topics = [...new Set(topicsOf(text))];
  const shared = topics.filter((topic) => evidence.stems.has(topic));
  const isShort = evidence.words <= WORDS_OF_A_SHORT_RECORD;
  const words = wordsOf(text);
  const namesABranch = evidence.branches.length > 1 && evidence.branches.some((name) => words.includes(name));
  const isVerdict =
    words.length >= VERDICT.leastWords &&
    OUTCOME.test(text) &&
    topics.length - shared.length <= VERDICT.mostNewTopics;
  if (isVerdict && (isShort || namesABranch)) return undefined;
  if (topics.length === 0) return 'empty';

  // What is far longer than its record, and in other words, is made up.
  const isInflated = words.length > 2 * evidence.words + WORDS_OF_A_SHORT_RECORD;
  if (isInflated && shared.length < topics.length * LEAST_SHARED.ofALongerAnswer) return 'unrelated';

  const hasFewWords = isShort || (topics.length <= FEW_TOPICS && shared.length > 1);
  const least = hasFewWords ? LEAST_SHARED.amongFewWords : LEAST_SHARED.usual;
  if (shared.length >= topics.length * least) return undefined;
  if (words.length < VERDICT.leastWords) return 'empty';

  // A translation shares only names and numbers with its record, and there may be none.
  const language = languageOf(text) ?? 'English';
  if (language === (evidence.language ?? 'English')) return 'unrelated';
  const isReport = isStructured || (language === 'English' && REPORTS.test(text));
  return shared.length >= (isReport ? Number(!isShort) : Math.min(2, topics.length / 10))
    ? undefined
    : 'unrelated';
}
