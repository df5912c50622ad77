// Estimates the token count of a text under OpenAI's o200k_base tokenizer, without loading its vocabulary. That
// tokenizer splits text into words, groups of three digits, runs of punctuation ("marks") and runs of blanks, and most
// of those are one token. So a character costs one token where it starts such a piece, and otherwise costs the
// probability that a token ends before it. Costs are in hundredths of a token, and were fitted to transcripts, source
// code, logs and prose.

const TOKEN = 100;
/** Limits the characters per estimated token. Otherwise a run of letters that cost nothing would fit any token budget. */
const MAX_CHARACTERS_PER_TOKEN = 64;

/**
 * For each pair of letters (row, then column, a to z), how many times in ten a token ends between them. This tells
 * words from hashes, base64 and abbreviations. Doubled letters are capped at 2, because runs merge.
 */
const SPLITS = [
  '20004001000000301000400001', // a
  '12550596109099099042098907', // b
  '11030440190005047010152715', // c
  '11300413131266036102123204', // d
  '02000003251000310000410005', // e
  '14331039084012027030086205', // f
  '21770910175031199000125712', // g
  '05950882056431064130159622', // h
  '00000001200000001000207040', // i
  '19771885728777143807099849', // j
  '15941501261580537243345719', // k
  '02500025182067002010112908', // l
  '00800719294203005905188437', // m
  '18100102150251019400138204', // n
  '10001002000000108000000002', // o
  '07100700287004006000125108', // p
  '25668977699089482845098689', // q
  '13000107190100038000109407', // r
  '05140210070212010100121716', // s
  '16110260023318009001191404', // t
  '00000003041000208000105011', // u
  '08780817068616079435525906', // v
  '09630860066490069006470029', // w
  '17271696189837309970699229', // x
  '54511929197100009400883821', // y
  '18470871289863369993273711', // z
];
/** The cost, in hundredths of a token, for each digit in `SPLITS`. Set high, as a word that splits once often splits again. */
const SPLIT_COSTS = [0, 4, 25, 45, 60, 85, 95, 100, 100, 110];

/** The cost of a letter in each writing system: as a word's second or third letter, and as a later one. */
const LETTER_COSTS = {
  accented: [0, 0],
  russian: [32, 6],
  otherCyrillic: [90, 90],
  alphabet: [13, 29],
  thai: [40, 40],
  kana: [66, 66],
  han: [70, 70],
  hangul: [61, 61],
} as const;

const SYMBOL_COSTS = {
  common: 100,
  line: 100,
  symbol: 130,
  rare: 180,
  rareSurrogate: 250,
} as const;

type Kind =
  | keyof typeof LETTER_COSTS
  | keyof typeof SYMBOL_COSTS
  | 'newline'
  | 'blank'
  | 'digit'
  | 'lower'
  | 'upper'
  | 'mark';

/** The kind of each range of UTF-16 code units. A later range overrides an earlier one. */
const RANGES: readonly (readonly [first: number, last: number, kind: Kind])[] = [
  [0x0000, 0xffff, 'rare'],
  [0x0000, 0x00bf, 'common'],
  [0x0009, 0x0009, 'blank'],
  [0x000a, 0x000a, 'newline'],
  [0x000d, 0x000d, 'newline'],
  [0x0020, 0x0020, 'blank'],
  [0x0021, 0x007e, 'mark'],
  [0x0030, 0x0039, 'digit'],
  [0x0041, 0x005a, 'upper'],
  [0x0061, 0x007a, 'lower'],
  [0x00c0, 0x024f, 'accented'],
  [0x0370, 0x06ff, 'alphabet'], // Greek to Arabic
  [0x0400, 0x052f, 'otherCyrillic'], // with Russian's capitals
  [0x0430, 0x0451, 'russian'],
  [0x0900, 0x0dff, 'alphabet'], // Devanagari to Sinhala
  [0x0e00, 0x0e7f, 'thai'],
  [0x10a0, 0x10ff, 'alphabet'], // Georgian
  [0x1e00, 0x1eff, 'accented'],
  [0x2000, 0x2bff, 'symbol'],
  [0x200b, 0x2027, 'common'], // joiners, dashes, quotes and bullets
  [0x2190, 0x2193, 'common'], // arrows
  [0x2500, 0x259f, 'line'],
  [0x3000, 0x303f, 'common'], // CJK punctuation
  [0x3040, 0x30ff, 'kana'],
  [0x4e00, 0x9fff, 'han'],
  [0xac00, 0xd7af, 'hangul'],
  [0xd800, 0xdbff, 'rareSurrogate'],
  [0xd83c, 0xd83e, 'common'], // the first half of an emoji
  [0xdc00, 0xdfff, 'common'],
  [0xfe0f, 0xfe0f, 'common'],
  [0xff00, 0xff20, 'common'], // full-width punctuation
  [0xfffd, 0xfffd, 'common'],
];

/** The cost of starting a word after each punctuation mark that often shares a token with that word. */
const WORD_COST_AFTER: Readonly<Record<string, number>> = {
  '.': 0,
  _: 0,
  "'": 0,
  '(': 0,
  '-': 40,
  '/': 40,
  '<': 40,
  '[': 40,
  '@': 40,
};
const COSTS = {
  repeatedBlank: 2,
  joinedNewline: 3,
  repeatedMark: 5,
  earlyMark: 5,
  lateMark: 25,
  wordAfterOtherMark: 75,
  capitalInWord: 5,
  afterAccent: 42,
  hanAfterKana: 130,
};

/** One ASCII character, or a whole non-ASCII range whose characters all cost the same. */
interface Character {
  readonly kind: Kind;
  readonly ascii: string;
}

const ASCII = 128;
const CHARACTERS: readonly Character[] = [
  ...Array.from({ length: ASCII }, (_, code) => ({
    kind: RANGES.findLast(([first, last]) => first <= code && code <= last)?.[2] ?? 'rare',
    ascii: String.fromCharCode(code),
  })),
  ...RANGES.map(([, , kind]) => ({ kind, ascii: '' })),
];

const CHARACTER_OF = new Uint8Array(0x10000);
for (const [at, [first, last]] of RANGES.entries()) CHARACTER_OF.fill(ASCII + at, first, last + 1);
for (let code = 0; code < ASCII; code++) CHARACTER_OF[code] = code;

/** A character's `position` in its word, number or run counts from 1, and stops growing at this cap. */
const MAX_POSITION = 4;
/** The position given where the next word cannot share this character's token, as after `\n` or at the start of the text. */
const UNJOINABLE = 0;

type Step = readonly [cost: number, position: number];

const isScript = (kind: Kind): kind is keyof typeof LETTER_COSTS => kind in LETTER_COSTS;
const isEnglish = (kind: Kind): boolean => kind === 'lower' || kind === 'upper';
const isLetter = (kind: Kind): boolean => isEnglish(kind) || isScript(kind);
const nextPosition = (position: number): number =>
  Math.min(MAX_POSITION, Math.max(1, position) + 1);
const alphabetIndex = ({ ascii }: Character): number => parseInt(ascii, 36) - 10;

function costOfStartingWord(last: Character, position: number): number {
  if (last.kind === 'blank') return 0;
  if (last.kind !== 'mark' || position !== 1) return TOKEN;
  return WORD_COST_AFTER[last.ascii] ?? COSTS.wordAfterOtherMark;
}

function costWithinWord(last: Character, position: number, next: Character): number {
  if (last.kind === 'kana' && next.kind === 'han') return COSTS.hanAfterKana;
  if (isScript(next.kind))
    return LETTER_COSTS[next.kind][nextPosition(position) < MAX_POSITION ? 0 : 1];
  if (last.kind === 'accented') return COSTS.afterAccent;
  if (!isEnglish(last.kind)) return TOKEN;
  const cost = SPLIT_COSTS[Number(SPLITS[alphabetIndex(last)]?.[alphabetIndex(next)])] ?? TOKEN;
  return next.kind === 'upper' ? cost + COSTS.capitalInWord : cost;
}

function stepToLetter(last: Character, position: number, next: Character): Step {
  if (last.ascii === '\\' && next.kind === 'lower') return [0, UNJOINABLE];
  const startsWord =
    !isLetter(last.kind) ||
    position === UNJOINABLE ||
    (next.kind === 'upper' && last.kind !== 'upper');
  return startsWord
    ? [costOfStartingWord(last, position), 1]
    : [costWithinWord(last, position, next), nextPosition(position)];
}

function stepToMark(last: Character, position: number, next: Character): Step {
  if (last.ascii === ' ') return [0, UNJOINABLE];
  if (last.kind !== 'mark') return [TOKEN, 1];
  if (last === next) return [COSTS.repeatedMark, Math.max(2, position)];
  if (next.ascii === '\\') return [TOKEN, nextPosition(position)];
  // Runs of punctuation that are common in JSON, such as `":{"`, are single tokens.
  const isEarly =
    nextPosition(position) < MAX_POSITION ||
    (position < MAX_POSITION && (last.ascii === '"' || next.ascii === '"'));
  return [isEarly ? COSTS.earlyMark : COSTS.lateMark, nextPosition(position)];
}

function step(last: Character, position: number, next: Character): Step {
  switch (next.kind) {
    case 'newline': {
      const joins =
        ['blank', 'mark', 'common'].includes(last.kind) ||
        (last.kind === 'newline' && position !== UNJOINABLE);
      return [joins ? COSTS.joinedNewline : TOKEN, 1];
    }
    case 'blank':
      // The last blank of a run joins the token after it, and the other blanks make one token together.
      return last === next ? [position === 1 ? TOKEN : COSTS.repeatedBlank, 2] : [TOKEN, 1];
    case 'digit':
      return last.kind === 'digit' && position < 3 ? [0, position + 1] : [TOKEN, 1];
    case 'mark':
      return stepToMark(last, position, next);
    case 'line':
    case 'common':
    case 'symbol':
    case 'rare':
    case 'rareSurrogate':
      if (next.kind === 'line' && last === next)
        return [position === 1 ? TOKEN : COSTS.repeatedMark, 2];
      return [SYMBOL_COSTS[next.kind] - (last.ascii === ' ' ? TOKEN : 0), 1];
    default:
      return stepToLetter(last, position, next);
  }
}

// `step` is too slow to run for every character, so its results are cached in the table `STEPS`, with a row for each state. A
// cell has the cost in its low `COST_BITS` bits and the next state's row offset above those. It is 0 until computed.
const COST_BITS = 9;
const COST_MASK = (1 << COST_BITS) - 1;
const stateOf = (character: number, position: number): number =>
  (position * CHARACTERS.length + character) * CHARACTERS.length;
const START = stateOf(0x0a, UNJOINABLE);
const STEPS = new Int32Array(stateOf(0, MAX_POSITION + 1));

function computeStep(state: number, character: number): number {
  const row = state / CHARACTERS.length;
  const [cost, position] = step(
    CHARACTERS[row % CHARACTERS.length] as Character,
    Math.floor(row / CHARACTERS.length),
    CHARACTERS[character] as Character,
  );
  return (STEPS[state + character] = (stateOf(character, position) << COST_BITS) | cost);
}

/**
 * Estimates a text's tokens. Budgets rely on two guarantees: a prefix never costs more than the whole text, and
 * two texts joined at a line break cost no more than they do apart, whichever of them has the break.
 */
export function estimateText(text: string): number {
  let cost = 0;
  let state = START;
  for (let at = 0; at < text.length; at++) {
    const character = CHARACTER_OF[text.charCodeAt(at)] as number;
    const entry = STEPS[state + character] || computeStep(state, character);
    cost += entry & COST_MASK;
    state = entry >> COST_BITS;
  }
  return Math.ceil(Math.max(cost / TOKEN, text.length / MAX_CHARACTERS_PER_TOKEN));
}
