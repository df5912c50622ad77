// Checks that a claim's numbers are in the transcript, or can be calculated from numbers that are.

const NUMBER = /\d+(?:[.,]\d+){0,20}/g;
const GROUPED = /^\d{1,3}(?:,\d{3})+(?:\.\d+)?$/;
const GROUPED_BY_POINTS = /^\d{1,3}(?:\.\d{3})+(?:,\d+)?$/;
const SPACE_IN_A_NUMBER = /(?<=\b\d{1,3})[\u00a0\u202f_](?=\d{3}\b)/g;

/** Counts up to this number need not appear in the transcript, because the model may have done the counting itself. */
const SMALL_COUNT = 12;
const STEPS =
  /^ (?:\w+ )?(?:calls|commands|attempts|tries|times|messages|turns|steps|branches|files|edits|runs)\b/;
/** Matches the text before a number that is an amount or an identifier, such as a price or a port, and not a count. */
const NAMES = /(?:[$€£¥#=]|[a-z][-:]|\b(?:code|status|port|line|version|revision|exit) )$/i;
const UNIT =
  /^ ?(?:%|(?:ms|s|secs?|seconds?|milliseconds?|mins?|minutes?|h|hours?|[kmgt]i?b|k|m|million|thousand|percent|dollars?|euros?)\b)/i;
const ROUGHLY =
  /(?:[~≈<>]|\b(?:about|around|roughly|nearly|almost|approximately|over|under|than) |约|約)[$€£]?$/i;
const UNIT_FACTORS = [1000, 1 / 1000, 1024, 1e6, 1024 ** 2, 60, 1 / 60, 3600, 60_000, 1 / 100];
const MAX_OPERANDS = 8;

/** Returns each possible value of a number. For example, `1,200` is 1200 in English and 1.2 in German. */
function readingsOf(written: string): number[] {
  const readings = [Number(written), Number(written.replace(',', '.'))];
  if (GROUPED.test(written)) readings.unshift(Number(written.replaceAll(',', '')));
  if (GROUPED_BY_POINTS.test(written))
    readings.push(Number(written.replaceAll('.', '').replace(',', '.')));
  return readings.filter(Number.isFinite);
}

export function numbersIn(text: string): number[] {
  const all = new Set(text.replace(SPACE_IN_A_NUMBER, '').match(NUMBER));
  return [...all].flatMap((written) => [
    ...readingsOf(written),
    ...written.split(',').flatMap(readingsOf),
    ...written.split(/[.,]/).map(Number),
  ]);
}

interface KnownNumbers {
  readonly numbers: ReadonlySet<number>;
  /** The highest plausible count of calls or steps. */
  readonly maxSteps: number;
}

interface Mention {
  readonly written: string;
  readonly before: string;
  readonly after: string;
}

/** How far the true value may be from a written number, given its decimals or a word such as "about". */
function precisionOf({ written, before }: Mention): number {
  const decimals = /\.(\d+)$/.exec(written)?.[1]?.length ?? 0;
  if (decimals > 0 || !ROUGHLY.test(before)) return 10 ** -decimals / 2;
  return Math.min(
    10 ** (/0{0,9}$/.exec(written.replaceAll(',', ''))?.[0].length ?? 0),
    (readingsOf(written)[0] ?? 0) / 10,
  );
}

function isRecorded(mention: Mention, { numbers, maxSteps }: KnownNumbers): boolean {
  const { written, before, after } = mention;
  const readings = readingsOf(written);
  if (readings.some((reading) => numbers.has(reading))) return true;
  const [value] = readings;
  if (value === undefined) return written.split(/[.,]/).every((part) => numbers.has(Number(part)));

  const hasUnit = UNIT.test(after);
  const isCount = Number.isInteger(value) && !hasUnit && !NAMES.test(before);
  if (isCount && value <= (STEPS.test(after) ? Math.max(maxSteps, SMALL_COUNT) : SMALL_COUNT))
    return true;

  const isRounded = !Number.isInteger(value) || ROUGHLY.test(before);
  const factors = hasUnit ? [1, ...UNIT_FACTORS] : [1];
  if (!isRounded) return factors.some((factor) => numbers.has(value * factor));
  const precision = precisionOf(mention);
  for (const number of numbers)
    if (factors.some((factor) => Math.abs(number / factor - value) <= precision)) return true;
  return false;
}

/** Sums, differences, products, ratios and percentages of two numbers, and the sum of them all. */
function resultsOf(operands: readonly number[]): number[] {
  const pairs = operands.flatMap((a, at) =>
    operands
      .toSpliced(at, 1)
      .flatMap((b) => [a + b, a - b, a * b, a / b, (100 * a) / b, (100 * Math.abs(a - b)) / b]),
  );
  return [...pairs, operands.reduce((sum, operand) => sum + operand, 0)];
}

/** Whether a claim has a number that is neither in the transcript nor calculated from its other, known numbers. */
export function hasUnknownNumber(claim: string, known: KnownNumbers): boolean {
  const text = claim.normalize('NFC').replace(SPACE_IN_A_NUMBER, '');
  const mentions = Array.from(text.matchAll(NUMBER), ({ 0: written, index }) => ({
    written,
    before: text.slice(Math.max(0, index - 20), index),
    after: text.slice(index + written.length, index + written.length + 30),
  }));
  const unknown = mentions.filter((mention) => !isRecorded(mention, known));
  if (unknown.length === 0) return false;
  const operands = mentions
    .flatMap(({ written }) => readingsOf(written).find((one) => known.numbers.has(one)) ?? [])
    .slice(0, MAX_OPERANDS);
  const results = resultsOf(operands);
  return unknown.some((mention) => {
    const [value = NaN] = readingsOf(mention.written);
    return !results.some((result) => Math.abs(result - value) <= precisionOf(mention));
  });
}
