// Detects answers that copy the model's input or that repeat themselves.

import { countEach } from '../collections.js';
import type { Claim, Line } from './text/claims.js';
import { lowerWordsOf, ngramsOf } from './text/words.js';

/** A text that the model was shown. A summary must do more than repeat it. */
export interface Original {
  /** `reply` is the agent's own words. `input` is everything else: prompts, calls and results. */
  readonly kind: 'reply' | 'input';
  readonly text: string;
}

const NGRAM = 5;
const COPY_SHARE = 0.8;
/** A summary of up to this many words may copy the agent's reply, since that reply may be all that there is to say. */
const MAX_VERDICT_WORDS = 80;
/** A shorter summary is not checked for copying one of the partial summaries, because it could match by chance. */
const MIN_NOTE_WORDS = 40;
const MIN_OWN_WORDS = 2;

/** Matches markup from the prompt: a transcript label, a message as JSON, or a chat template's token. */
const PROMPT_MARKUP =
  /^\W{0,3}\[e\d+\] (?:user|agent|system|harness|tool|earlier summary|(?:agent calls|result of|failure of) \S+):|^[Nn]otes on part \d+:$|"(?:role|entry|tool_calls|tool_call_id)": ?["[]|<\|\w+\|>/;

const INLINE_CODE = /`[^`\n]{1,500}`/g;

export const isPromptMarkup = ({ written }: Claim): boolean =>
  PROMPT_MARKUP.test(written.replace(INLINE_CODE, '').trim());

/** Whether most lines start with `>`, as the lines of the transcript in the prompt do. */
export function imitatesTranscript(lines: readonly Line[]): boolean {
  const written = lines.filter(({ claims }) => claims.length > 0);
  const quoted = written.filter(({ prefix }) => prefix.trimStart().startsWith('>'));
  return quoted.length > 2 && quoted.length > written.length / 2;
}

/** The share of `words` that is covered by any of the given n-grams, each `length` words long. */
function shareIn(words: readonly string[], ngrams: ReadonlySet<string>, length: number): number {
  let covered = 0;
  let end = 0;
  for (const [at, ngram] of ngramsOf(words, length).entries()) {
    if (!ngrams.has(ngram)) continue;
    covered += at + length - Math.max(at, end);
    end = at + length;
  }
  return covered / words.length;
}

/** Returns a test for claims that are copied from `instructions`. */
export function copyDetector(instructions: string): (claim: Claim) => boolean {
  const ngrams = new Set(ngramsOf(lowerWordsOf(instructions), NGRAM));
  const whole = ` ${lowerWordsOf(instructions).join(' ')} `;
  return ({ text }) => {
    const words = lowerWordsOf(text);
    if (words.length >= NGRAM) return shareIn(words, ngrams, NGRAM) > 0.6;
    return words.length > 2 && whole.includes(` ${words.join(' ')} `);
  };
}

export function isCopyOf(originals: readonly Original[], answer: string): boolean {
  const words = lowerWordsOf(answer);
  const length = Math.min(NGRAM, words.length);
  const own = new Set(ngramsOf(words, length));
  function shareFrom(texts: readonly string[]): number {
    const ngrams = texts.flatMap((text) => {
      const theirs = lowerWordsOf(text);
      // An answer shorter than one n-gram counts as a copy only if it matches a whole text.
      if (words.length < NGRAM && theirs.length > words.length) return [];
      return ngramsOf(theirs, length).filter((ngram) => own.has(ngram));
    });
    return shareIn(words, new Set(ngrams), length);
  }
  const texts = originals.map(({ text }) => text);
  const share = shareFrom(words.length < NGRAM ? texts : [texts.join('\n')]);
  if (words.length > MAX_VERDICT_WORDS) return share >= COPY_SHARE;
  // A short answer is allowed to repeat the agent's reply, or to quote an error with a few words of its own.
  const replies = originals.filter(({ kind }) => kind === 'reply').map(({ text }) => text);
  return (
    Math.round((1 - share) * words.length) < MIN_OWN_WORDS &&
    share >= COPY_SHARE &&
    shareFrom(replies) < COPY_SHARE
  );
}

/** Whether a summary that should combine partial summaries (`notes`) only copies an early one, and so omits the ending. */
export function repeatsEarlyNote(notes: readonly string[], answer: string): boolean {
  const words = lowerWordsOf(answer);
  const shares = notes.map((note) =>
    shareIn(words, new Set(ngramsOf(lowerWordsOf(note), NGRAM)), NGRAM),
  );
  const ofTheLast = shares.pop() ?? 1;
  return words.length > MIN_NOTE_WORDS && ofTheLast < 1 / 3 && shares.some((share) => share > 0.9);
}

/** Whether sentences are repeated word for word within a paragraph. */
export function repeatsSentences(lines: readonly Line[]): boolean {
  const repeats = lines.map(({ claims }) => {
    const sentences = claims
      .map(({ text }) => text)
      .filter((text) => lowerWordsOf(text).length > NGRAM);
    const isAllOne = claims.length > 2 && new Set(claims.map(({ text }) => text)).size === 1;
    return isAllOne ? claims.length : sentences.length - new Set(sentences).size;
  });
  return repeats.reduce((sum, count) => sum + count, 0) > 1;
}

const LONGEST_PERIOD = 60;
const MIN_LOOP_REPEATS = 4;
const MIN_LOOP_WORDS = 12;

/** Whether the same sequence of words occurs several times in a row. */
function hasCycle(words: readonly string[]): boolean {
  for (let period = 1; period <= LONGEST_PERIOD; period++) {
    const enough = Math.max(period * MIN_LOOP_REPEATS, MIN_LOOP_WORDS) - period;
    for (let at = period, matched = 0; at < words.length; at++) {
      matched = words[at] === words[at - period] ? matched + 1 : 0;
      if (matched >= enough) return true;
    }
  }
  return false;
}

/** Whether a text repeats itself. Numbers not in the transcript (see `isFact`) count as equal, so a counter cannot hide that. */
export function isLoop(
  text: string,
  branches: number,
  isFact: (number: string) => boolean,
): boolean {
  if (/([^\s\-=_*#.|─━])\1{49}/u.test(text)) return true;
  const words = lowerWordsOf(text).map((word) =>
    /^e?\d+$/.test(word) && !isFact(word) ? '0' : word,
  );
  if (hasCycle(words)) return true;
  // A phrase may legitimately be repeated once for each branch.
  const allowed = Math.max(2, branches);
  const counts = countEach(ngramsOf(words, NGRAM));
  const repeated = [...counts].filter(([, count]) => count > allowed).map(([ngram]) => ngram);
  return shareIn(words, new Set(repeated), NGRAM) > 0.6 && counts.size < words.length / 2;
}

const REUSE = { minWords: 150, ngram: 4, repeatedShare: 0.2 };

/** Whether a long text keeps reusing the same phrases. Inline code counts as one word. */
export function reusesPhrases(text: string): boolean {
  const ngrams = ngramsOf(lowerWordsOf(text.replace(INLINE_CODE, 'code')), REUSE.ngram);
  const repeated = ngrams.length - new Set(ngrams).size;
  return ngrams.length > REUSE.minWords && repeated > ngrams.length * REUSE.repeatedShare;
}
