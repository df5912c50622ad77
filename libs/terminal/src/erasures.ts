import type { Job } from '#client';
import { colors, counted, plain, table } from './text.js';

type Erasure = NonNullable<Job['erasure']>;

const MAX_ROWS = 50;

/** Shows where an erasure changes something, and what it has to leave. `shown` makes a name safe to print. */
export function findingLines(
  { count, found, kept, branches }: Erasure,
  shown: (name: string) => string = plain,
): string[] {
  const rows = found
    .slice(0, MAX_ROWS)
    .map(({ kind, whole, entry, branch, revision }) => [
      `  ${kind}${whole ? ' (whole)' : ''}`,
      entry ?? '',
      shown(branch ?? ''),
      String(revision),
    ]);
  const names = kept.map(({ field, revision }) => `${shown(field)} at revision ${revision}`);
  const warning = `  It stays in these names and ids until the session is deleted: ${names.join(', ')}`;
  return [
    ...(rows.length > 0 ? table(['  WHAT', 'ENTRY', 'WRITTEN ON', 'REV'], rows, '') : []),
    ...(count > rows.length ? [`  and ${counted(count - rows.length, 'more', 'more')}`] : []),
    ...(branches.length > 0 ? [`  In the history of: ${branches.map(shown).join(', ')}`] : []),
    ...(names.length > 0 ? [colors.yellow(warning)] : []),
  ];
}

/** Lists the copies that erasures cannot reach, each once. */
export function unreachableLines(erasures: readonly Erasure[]): string[] {
  const copies = new Set(erasures.flatMap(({ unreachable }) => unreachable));
  if (copies.size === 0) return [];
  return [
    'Copies that Anabranch cannot reach:',
    ...[...copies].map((copy) => `  - ${plain(copy)}`),
  ];
}

export const erasureLines = (erasure: Erasure): string[] => [
  ...(erasure.reason === null ? [] : [`  Reason: ${plain(erasure.reason)}`]),
  ...findingLines(erasure),
  ...unreachableLines([erasure]),
];
