// Guesses a text's language. Comparing a summary's words with the transcript's works only within one language.

import { wordSet } from '../../collections.js';
import { lowerWordsOf } from './words.js';

/** The name of a language or script. Undefined if a text is too short, or too much like code, to tell. */
export type Language = string | undefined;

const SCRIPT_NAMES = wordSet('Hiragana Han Hangul Cyrillic Arabic Hebrew Greek Devanagari Thai');
const SCRIPTS = [...SCRIPT_NAMES].map((name) => ({
  name,
  letters: new RegExp(String.raw`\p{sc=${name}}`, 'gu'),
}));
/** The threshold is low because a discussion of code is full of Latin letters in any language. */
const MIN_SCRIPT_SHARE = 0.08;

const COMMON_WORDS = Object.entries({
  English:
    'the and is to of it that with for this not i you have are but on be from by were please',
  German: 'der das und ist nicht ich sie ein eine mit auf für den dem zu wir bitte aber wurde',
  French: 'le les et est pas je vous une des pour dans avec sur il du ce nous été au',
  Spanish: 'el los las y es una por para con del pero está que se lo fue',
  Portuguese: 'os não uma para com do da em é que foi mas você ao na',
  Italian: 'il che è non una per con di della sono ho gli ma',
  Dutch: 'het een niet ik van dat voor met zijn op maar je',
  Polish: 'nie się jest że na dla ale czy jak oraz',
  Turkish: 've bir bu için ile değil ama olarak',
  Indonesian: 'yang dan tidak saya untuk dengan ini itu',
  Vietnamese: 'và của không là tôi được cho các',
  Swedish: 'och att är inte jag på för det som',
}).map(([name, words]) => ({ name, words: wordSet(words) }));

export function languageOf(text: string): Language {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const least = Math.max(1, count(/\p{L}/gu) * MIN_SCRIPT_SHARE);
  const script = SCRIPTS.find(({ letters }) => count(letters) >= least);
  if (script) return script.name;

  const all = lowerWordsOf(text);
  const [best] = COMMON_WORDS.map(({ name, words }) => ({
    name,
    hits: all.filter((word) => words.has(word)).length,
  })).sort((a, b) => b.hits - a.hits);
  if (best && best.hits >= Math.max(1, all.length / 50)) return best.name;
  return count(/(?![a-z])\p{Ll}/gu) > all.length / 10 ? 'another' : undefined;
}
