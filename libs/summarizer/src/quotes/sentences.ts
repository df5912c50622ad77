// Shortens a text by picking its most useful sentences.

import { excerpt } from '#formats';
import { cutMiddle, oneLine } from '../text.js';

/** Matches a sentence boundary. A full stop after one character, as in "A." or "e.g.", does not end a sentence. */
const SENTENCE_END = /(?<=[.!?…])(?<!(?:^|[\s.])\w\.)\s+(?![a-z])|(?<=[。！？])/;
const FENCE = /^\s*(?:```|~~~)/;
const GAP = ' … ';
const MIN_ROOM_SHARE = 0.1;
const SCORE_GAP = 3;
const ROOM_FOR_FILLER = 700;
const MAX_CHARACTERS_SEARCHED = 100_000;

export interface Sentence {
  readonly text: string;
  /** Set when the sentence is a line of a fenced code block. */
  readonly isCode: boolean;
}

export type SentenceScorer = (sentence: Sentence, isAtAnEnd: boolean) => number;

export function sentencesIn(text: string): Sentence[] {
  let isCode = false;
  return text.split('\n').flatMap((line) => {
    if (FENCE.test(line) && line.split('```').length < 3) {
      isCode = !isCode;
      return [];
    }
    const pieces = isCode ? [oneLine(line)] : oneLine(line).split(SENTENCE_END);
    return pieces
      .filter((piece) => /[\p{L}\p{N}]/u.test(piece))
      .map((piece) => ({ text: piece.trim(), isCode }));
  });
}

/**
 * Returns a text's best sentences that fit in `length`, in their original order and on one line. A sentence that
 * scores below zero and far below the best is left out, unless there is ample room for the whole text.
 */
export function bestSentences(all: string, length: number, scoreOf: SentenceScorer): string {
  const text = cutMiddle(all, MAX_CHARACTERS_SEARCHED);
  const whole = oneLine(text);
  if (whole.length <= length && length >= ROOM_FOR_FILLER) return whole;
  const sentences = sentencesIn(text);
  const ranked = sentences
    .map((one, at) => ({
      ...one,
      at,
      score: scoreOf(one, at === 0 || at === sentences.length - 1),
    }))
    .sort((a, b) => b.score - a.score);
  const [best, ...others] = ranked;
  if (!best || best.text.length > length) return cutMiddle(best?.text ?? whole, length);
  const worthKeeping = others.filter(({ score }) => score >= 0 || score > best.score - SCORE_GAP);
  if (whole.length <= length && worthKeeping.length === others.length) return whole;

  const chosen = [best];
  let left = length - best.text.length;
  for (const sentence of worthKeeping) {
    // Stop when little room is left: only tiny, unconnected sentences would still fit.
    if (left < length * MIN_ROOM_SHARE) break;
    if (sentence.text.length >= left) continue;
    chosen.push(sentence);
    left -= sentence.text.length + 1;
  }
  const hasMore = worthKeeping.length >= chosen.length;
  const pieces = chosen
    .sort((a, b) => a.at - b.at)
    .map((one, index) => {
      const before = chosen[index - 1];
      return (!before ? '' : before.at + 1 === one.at ? ' ' : GAP) + one.text;
    });
  return pieces.join('') + (hasMore ? ' …' : '');
}

const STANDING_RULE =
  /\b(?:never|always|from now on|going forward|at all times|under no circumstances|(?<!\b(?:I|we|they) )(?:do not|don['’]?t)|must|(?:has|have|needs?) to be|may not|shall|(?:ask|tell|check with) me|before you|mustn['’]t|should(?: not|n['’]t)|avoid|forbidden|not allowed|off[- ]limits|make sure|remember|(?:use|touch|change|edit) only|only (?:ever|use|touch|change|edit)|without asking|stay (?:under|within|inside|out))\b|^(?:\W*)(?:important|rule|constraint|requirement|note|use|prefer|only|keep|leave|no(?= [a-z ]{3,40}[.!]?$)|stick to)\b|不要|不得|禁止|必须|始终|ないで|必ず/i;
const LONGEST_RULE = 240;

const isRule = ({ text, isCode }: Sentence): boolean => !isCode && STANDING_RULE.test(text);

export const hasRule = (prompt: string): boolean => sentencesIn(prompt).some(isRule);

/**
 * Keeps a prompt's first `length` characters and any standing rules ("never …") in the rest. Its last sentence is
 * kept too if there is room, because a request often follows pasted text.
 */
export function shortPrompt(prompt: string, length: number, forRules: number): string {
  const whole = oneLine(prompt);
  if (whole.length <= length * 1.2) return whole;
  const start = excerpt(whole, length);
  const later = sentencesIn(prompt).filter(({ text }) => !start.includes(text));
  const last = later.slice(-1).filter(({ text }) => text.length <= length / 2);
  const kept = new Set<Sentence>();
  let left = forRules;
  for (const sentence of [...later.filter(isRule), ...last]) {
    const size = Math.min(sentence.text.length, LONGEST_RULE);
    if (size > left) continue;
    kept.add(sentence);
    left -= size;
  }
  const rest = later
    .filter((one) => kept.has(one))
    .map(({ text }) => cutMiddle(text, LONGEST_RULE));
  const short = `${start} ${[...new Set(rest)].join(GAP)}`.trimEnd();
  return short.length < whole.length ? short : whole;
}
