// Splits texts and queries into words. The index stores these, so raise `INDEX_VERSION` after any change.

/** These scripts put no spaces between words, or attach particles to them. Each character counts as a word. */
const UNSPACED =
  '[[\\p{L}\\p{Nl}]&&[\\p{sc=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Bopomofo}\\p{sc=Yi}' +
  '\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}\\p{sc=Tai_Tham}\\p{sc=Javanese}\\p{sc=Balinese}]]';
const LETTER = `[[\\p{L}\\p{N}]--${UNSPACED}]`;
/** Accents, the soft hyphen, joiners, and the voicing marks of half-width kana. */
const MARK = '[\\p{M}\\xad\\u2060\\uff9e\\uff9f\\p{Join_Control}]';
const DECOMPOSED_HANGUL = '[\\u1100-\\u115f][\\u1160-\\u11ff]{1,2}';

/** A code for a terminal, whose letters and digits are no part of a word. */
export const TERMINAL_CODE = [
  // Colours, moves of the cursor, and clearing
  '\\x1b\\[[0-?]{0,32}(?:[\\x21-\\x2f]?[@-~]| q)',
  // A window's title, or the address behind a link
  '\\x1b\\][^\\x07\\x1b\\n]{0,1000}(?:\\x07|\\x1b\\\\)',
  // Character sets, the keypad's mode, and saving the cursor
  '\\x1b(?:[\\(\\)][0-9A-Z]|[78=>M])',
].join('|');

const WORD = new RegExp(
  `${TERMINAL_CODE}|${LETTER}[${LETTER}${MARK}]{0,255}|(?:${DECOMPOSED_HANGUL}|${UNSPACED})${MARK}{0,8}|\\p{Extended_Pictographic}`,
  'gv',
);

/** Marks that writers often leave out: accents, and the vowel points of Hebrew and Arabic. Other scripts need theirs. */
const OPTIONAL_MARKS =
  /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0640|\u0670|[\ufe00-\ufe0f]|\u20e3|[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}]/gu;
/** Letters that Unicode does not split into a base letter and an accent. */
const BASE_LETTERS: Readonly<Record<string, string>> = {
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ħ: 'h',
  æ: 'ae',
  œ: 'oe',
  ß: 'ss',
  ς: 'σ',
};
const HAS_BASE_LETTER = new RegExp(`[${Object.keys(BASE_LETTERS).join('')}]`, 'g');

const PLAIN = /^[a-z0-9]+$/;
const ASCII = /^[A-Za-z0-9]+$/;
const HUMP =
  /(?<=[\p{Ll}\d])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const HAS_HUMP = /.\p{Lu}/u;
const LONGEST_IDENTIFIER = 64;
const NO_PARTS: readonly string[] = [];

export interface Word {
  /** The word without its case, its accents, and any differences of Unicode form. */
  readonly folded: string;
  /** For a camelCase word, each part and each two neighbouring parts, folded. */
  readonly parts: readonly string[];
  readonly start: number;
  readonly end: number;
}

function fold(word: string): string {
  if (ASCII.test(word)) return word.toLowerCase();
  return word
    .normalize('NFKD')
    .replace(OPTIONAL_MARKS, '')
    .toUpperCase()
    .toLowerCase()
    .replace(HAS_BASE_LETTER, (letter) => BASE_LETTERS[letter] ?? letter)
    .normalize('NFC');
}

function partsOf(word: string): readonly string[] {
  if (word.length > LONGEST_IDENTIFIER || !HAS_HUMP.test(word)) return NO_PARTS;
  const parts = word.split(HUMP).map(fold);
  if (parts.length === 2 && word.length >= 4) return parts;
  // A random id also changes its case, but after every other letter.
  if (parts.length === 1 || parts.length > word.length / 2.5) return NO_PARTS;
  return [...parts, ...parts.slice(1).map((part, at) => `${parts[at]}${part}`)];
}

const isLowerOrDigit = (code: number): boolean =>
  (code >= 0x61 && code <= 0x7a) || (code >= 0x30 && code <= 0x39);

/** Reads a word of lower-case ASCII after one space. Most words are like that, and this is faster than the pattern. */
function plainWordAfter(text: string, from: number): Word | undefined {
  if (text.charCodeAt(from) !== 0x20) return undefined;
  const [start, limit] = [from + 1, Math.min(text.length, from + LONGEST_IDENTIFIER)];
  let end = start;
  while (end < limit && isLowerOrDigit(text.charCodeAt(end))) end++;
  if (end === start || end === limit || text.charCodeAt(end) >= 0x41) return undefined;
  return { folded: text.slice(start, end), parts: NO_PARTS, start, end };
}

function wordAfter(text: string, from: number): Word | undefined {
  WORD.lastIndex = from;
  for (let match; (match = WORD.exec(text));) {
    const [word, start, end] = [match[0], match.index, WORD.lastIndex];
    if (PLAIN.test(word)) return { folded: word, parts: NO_PARTS, start, end };
    const folded = word.startsWith('\x1b') ? '' : fold(word);
    if (folded !== '') return { folded, parts: partsOf(word), start, end };
  }
  return undefined;
}

/** Yields the words of a text in groups, between which a caller can stop, or let other work run. */
export function* wordsOf(text: string, groupSize = 4096): Generator<Word[], void> {
  let words: Word[] = [];
  for (let end = 0, word; (word = plainWordAfter(text, end) ?? wordAfter(text, end));) {
    ({ end } = word);
    if (words.push(word) < groupSize) continue;
    yield words;
    words = [];
  }
  yield words;
}
