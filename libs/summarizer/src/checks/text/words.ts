// Splits text into words for the checks, and lists the words that say nothing about a text's subject.

import { wordSet } from '../../collections.js';

/** Writing systems that put no spaces between words, or that attach particles to them. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const WORD = new RegExp(
  String.raw`([${UNSPACED}]{1,1000})|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_]){1,200}`,
  'gu',
);
const ASCII_WORD = /\w{1,200}/g;
const STEM_LETTERS = 5;

/** Splits a text into words, keeping their case. In scripts without spaces, each pair of characters is a word. */
export function wordsOf(text: string): string[] {
  if (!/[^\s -~]/.test(text)) return text.match(ASCII_WORD) ?? [];
  const words: string[] = [];
  for (const [word, unspaced] of text.normalize('NFKC').matchAll(WORD)) {
    if (unspaced === undefined || word.length === 1) words.push(word);
    else for (let at = 1; at < word.length; at++) words.push(word.slice(at - 1, at + 1));
  }
  return words;
}

export const lowerWordsOf = (text: string): string[] => wordsOf(text.toLowerCase());

/** A rough stemmer. It is enough to match "cached" with "caching", and "migration" with "migrated". */
export const stemOf = (word: string): string =>
  word
    .toLowerCase()
    .replace(/(?<=..)i(?:es|ed)$/, 'y')
    .replace(/(?<=...)(?:ing|ed|es|e|ly|(?<!s)s)$/, '')
    .replace(/(?<=..)([^\d])\1$/, '$1')
    .slice(0, STEM_LETTERS);

const GRAMMAR_WORDS = wordSet(`
  the of and to is are were be been being it its this that these those with for from by at on as or
  but not if then than when while which who whose what why how where there here i we you he she they
  my our your their me us them has have had do does did can could would should may might must a an in
  was will no so also only just both each every all any some none other another such same more most
  less least very too into onto over under after before during until since because about through
  between without within against again still yet now once out up down off per via however although
  though whether either neither nor instead rather therefore thus due s t d m ll re ve don didn doesn
  isn wasn weren couldn won cannot itself his her him nothing something anything everything`);

export const isGrammar = (word: string): boolean => GRAMMAR_WORDS.has(word);

/** Words that any report on any work may use. They are no evidence for or against an answer's relevance. */
const REPORTING_WORDS = `
  user agent assistant customer branch task goal work try attempt fail failure succeed success error
  problem issue fix solve resolve resolution find found show shown see saw seen say said tell told ask
  request want need use make made get got give gave given take took taken run ran call check confirm
  verify test result outcome conclusion conclude decide decision choose chose chosen reason cause
  open question next step action progress blocker block comparison compare best better worse worst good
  bad well new old first second third last final initial later earlier previous current one two three
  four five six seven eight nine ten several many few change add remove keep kept leave left start
  begin began end finish complete done remain unknown unclear clear know known note summary summarize
  record entry message conversation session approach way option possible likely able unable help
  provide include involve require lead led turn go went gone come came set put look seem appear mean
  part time further already correct proper actual main specific additional ultimately eventually
  explore investigate identify determine indicate report return perform execute apply implement
  improve reduce increase significant effective information detail like happen occur expect pass`;

const GENERAL_STEMS = new Set([...wordSet(REPORTING_WORDS)].map(stemOf));

/** Whether a lower-case word says something about a text's subject. */
export const isTopic = (word: string): boolean =>
  !GRAMMAR_WORDS.has(word) && !/^(?:\d|[a-z]|e\d+)$/.test(word) && !GENERAL_STEMS.has(stemOf(word));

export const topicsOf = (text: string): string[] => lowerWordsOf(text).filter(isTopic).map(stemOf);

/** Returns every sequence of `length` consecutive words, in order. */
export const ngramsOf = (words: readonly string[], length: number): string[] =>
  words.slice(length - 1).map((_, at) => words.slice(at, at + length).join(' '));
