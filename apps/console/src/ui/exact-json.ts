// Displays JSON exactly. JavaScript rounds long numbers, but whoever approves a payment must see the real account.

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

/** Parses JSON so that `JSON.stringify` later writes its numbers exactly as they were in the text. */
export const parseExactly = (text: string): unknown =>
  JSON.parse(text, (_, value: unknown, context?: { source?: string }) =>
    typeof value === 'number' && rawJSON && context?.source ? rawJSON(context.source) : value,
  );

/** Characters that are invisible or reverse the text's direction, which could make 4321 read as 1234. */
const INVISIBLE = /[\p{Cf}\p{Zl}\p{Zp}]/gu;

const escaped = (text: string): string =>
  text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const inOneLine = (value: unknown): string =>
  JSON.stringify(value).replace(INVISIBLE, escaped);

export const indented = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(INVISIBLE, escaped);

/** Pretty-prints JSON text. Text that is not valid JSON, or was truncated, is returned unchanged. */
export function indentedText(text: string): string {
  try {
    return indented(parseExactly(text));
  } catch {
    return text;
  }
}
