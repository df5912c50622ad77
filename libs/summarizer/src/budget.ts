import { estimateText } from '#formats';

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
