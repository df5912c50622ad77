// Whoever approves a payment must see the account number that will be used, and JavaScript rounds long ones.

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

/** Its numbers come out of `JSON.stringify` as they were written. */
export const parseExactly = (text: string): unknown =>
  JSON.parse(text, (_, value: unknown, context?: { source?: string }) =>
    typeof value === 'number' && rawJSON && context?.source ? rawJSON(context.source) : value,
  );

/** These are not seen, or turn around what follows them, so that 4321 reads as 1234. */
const INVISIBLE = /[\p{Cf}\p{Zl}\p{Zp}]/gu;

const escaped = (text: string): string =>
  text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const inOneLine = (value: unknown): string =>
  JSON.stringify(value).replace(INVISIBLE, escaped);

export const indented = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(INVISIBLE, escaped);

/** A text that is no JSON, or has been cut, stays as it is. */
export function indentedText(text: string): string {
  try {
    return indented(parseExactly(text));
  } catch {
    return text;
  }
}
