import { estimateText } from '#formats';

/** The average for English text. It is only good enough for a first guess. */
export const USUAL_CHARACTERS_PER_TOKEN = 4;

/** Finds the greatest length up to `most` that `fits` accepts. The search starts at the usual length of `tokens` tokens. */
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

/** The first `length` UTF-16 units of a text, or one fewer where the cut would split a surrogate pair. */
export const safePrefix = (text: string, length: number): string =>
  text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);

/** The longest prefix of a text that fits in `tokens` without splitting a character. */
export function prefixWithin(text: string, tokens: number): string {
  const fits = (length: number): boolean => estimateText(text.slice(0, length)) <= tokens;
  return safePrefix(text, longestThatFits(text.length, fits, tokens));
}

/** Whether a text fits in `tokens`. It measures growing prefixes, so a very long text is rejected without a full read. */
export function fitsInTokens(text: string, tokens: number): boolean {
  for (let length = Math.max(1, tokens * USUAL_CHARACTERS_PER_TOKEN); ; length *= 2) {
    if (estimateText(text.slice(0, length)) > tokens) return false;
    if (length >= text.length) return true;
  }
}
