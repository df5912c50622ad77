const UNITS = [
  ['year', 31_536_000],
  ['month', 2_592_000],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const dateAndTime = new Intl.DateTimeFormat(undefined, {
  dateStyle: 'medium',
  timeStyle: 'medium',
});
const grouped = new Intl.NumberFormat('en');

export const formatNumber = (count: number): string => grouped.format(count);

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${formatNumber(count)} ${count === 1 ? one : many}`;

export const localTime = (time: string): string => dateAndTime.format(new Date(time));

export function ago(time: string, now: number): string {
  const seconds = (now - Date.parse(time)) / 1000;
  const [unit, size] = UNITS.find(([, length]) => seconds >= length) ?? [];
  return unit ? relative.format(-Math.floor(seconds / size), unit) : 'just now';
}

/** Returns one of a checkpoint's notes as a single string. The stored note may be a string or a list. */
export function noteIn(notes: unknown, name: 'nextAction' | 'blockers'): string {
  const items = [(notes as Record<string, unknown> | null)?.[name] ?? []].flat();
  return items.map((item) => (typeof item === 'string' ? item : JSON.stringify(item))).join('; ');
}
