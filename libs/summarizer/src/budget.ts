import { estimateText } from '#formats';

const LEFT_OUT = /^\((\d+) more left out\)$/;

export const leftOut = (count: number): string => `(${count} more left out)`;
/** With its line break, since only there do the estimates of pieces add up to no less than the whole. */
const cost = (item: string): number => estimateText(`\n- ${item}`);

export const listed = (heading: string, items: readonly string[]): string =>
  items.length === 0 ? '' : [heading, ...items.map((item) => `- ${item}`)].join('\n');

/**
 * A list within `tokens`: its first item and then the latest, with a count of the rest. That includes
 * what an earlier list, whose items are among these, had left out.
 */
export function listWithin(heading: string, all: readonly string[], tokens: number): string {
  const whole = listed(heading, all);
  const counts = all.flatMap((item) => LEFT_OUT.exec(item)?.[1] ?? []).map(Number);
  if (counts.length < 2 && estimateText(whole) <= tokens) return whole;

  const items = all.filter((item) => !LEFT_OUT.test(item));
  const total = counts.reduce((sum, count) => sum + count, items.length);
  let left = tokens - estimateText(heading) - cost(leftOut(total));
  if (left < 0) return '';
  const fits = (item: string): boolean => {
    if (cost(item) > left) return false;
    left -= cost(item);
    return true;
  };
  const first = items.slice(0, 1).filter(fits);
  const latest = items.slice(1).reverse().filter(fits).reverse();
  const missing = total - first.length - latest.length;
  return listed(heading, [...first, ...(missing > 0 ? [leftOut(missing)] : []), ...latest]);
}

/** Gives each want an equal share, and what the smaller ones do not need to the larger. */
export function fairShares(wants: readonly number[], total: number): number[] {
  const shares = wants.map(() => 0);
  let left = total;
  const smallestFirst = [...wants.entries()].sort(([, a], [, b]) => a - b);
  for (const [served, [at, want]] of smallestFirst.entries()) {
    left -= shares[at] = Math.min(want, Math.floor(left / (wants.length - served)));
  }
  return shares;
}

/** True of English, and good for a first guess only. */
export const USUAL_CHARACTERS_PER_TOKEN = 4;

/**
 * A length up to `most` that fits where one more does not. The search starts from what `tokens`
 * usually hold, so that its time goes by the answer and not by `most`.
 */
export function longestThatFits(
  most: number,
  fits: (length: number) => boolean,
  tokens: number,
): number {
  let low = 0;
  let high = Math.min(most, Math.max(1, Math.ceil(tokens) * USUAL_CHARACTERS_PER_TOKEN));
  while (fits(high)) {
    if (high === most) return most;
    [low, high] = [high, Math.min(most, 2 * high)];
  }
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** One shorter than `length` where that would split a character. */
export const startOf = (text: string, length: number): string =>
  text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);

/** The longest start of a text that is within `tokens`, and that splits no character. */
export function startWithin(text: string, tokens: number): string {
  const fits = (length: number): boolean => estimateText(text.slice(0, length)) <= tokens;
  return startOf(text, longestThatFits(text.length, fits, tokens));
}

/** Reads little more of a long text than fits. */
export function isWithin(text: string, tokens: number): boolean {
  for (let length = Math.max(1, tokens * USUAL_CHARACTERS_PER_TOKEN); ; length *= 2) {
    if (estimateText(text.slice(0, length)) > tokens) return false;
    if (length >= text.length) return true;
  }
}
