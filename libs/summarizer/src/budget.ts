import { estimateText } from '#formats';

const LEFT_OUT = /^\((\d+) more left out\)$/;

export const leftOut = (count: number): string => `(${count} more left out)`;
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

/** The longest start of a text that is within `tokens`, and that splits no character. */
export function startWithin(text: string, tokens: number): string {
  const room = new Uint8Array(Math.max(0, tokens) * 4);
  return text.slice(0, new TextEncoder().encodeInto(text, room).read);
}
