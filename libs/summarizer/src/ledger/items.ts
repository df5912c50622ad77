// Writes a fact as a list item of a summary, and parses it back. Summaries are stored only as text, so parsing is how
// facts survive a later compaction, or a caller's edits to a previewed summary.

import type { Fact, Kind } from './fact.js';
import { KINDS, type Size } from './kinds.js';

export const INDENT = '    ';
const LONGEST_PATH = 1000;

const BRANCHES = /^On (\d+ branches|[^\s,]+(?:, [^\s,]+){0,2}): /;
const CITED =
  /^(.*?) \[(e\d+(?:, e\d+)*)\](?:, (\d+) times)?(?:, ((?:then worked|still running|with other).*))?$/;
const CHANGED = /^(.*) \((changed|deleted)\)(?:: (\S+(?:, \S+)*))?$/;

/** Formats a fact as a list item, without the bullet. `names` are the identifiers that a changed file introduced. */
export function itemOf(fact: Fact, size: Size, names: readonly string[] = []): string {
  const { kind, branch, cites, times = 1, note } = fact;
  const { shorten, details } = KINDS[kind];
  const short = shorten(fact, size.text, size.forRules);
  // Change the colon in an outcome such as "On Windows: …", which would be parsed back as a branch label.
  const text =
    kind === 'outcome' && branch === undefined ? short.replace(BRANCHES, 'On $1, ') : short;
  const first =
    kind === 'changedFile'
      ? `${text} (${note})${names.length > 0 ? `: ${names.join(', ')}` : ''}`
      : [cites ? `${text} [${cites}]` : text, times > 1 && `${times} times`, note]
          .filter(Boolean)
          .join(', ');
  const lines = size.detail > 0 && fact.detail ? (details?.(fact, size.detail) ?? []) : [];
  const label = branch === undefined || kind === 'name' ? '' : `On ${branch}: `;
  return [label + first, ...lines.filter(Boolean)].join(`\n${INDENT}`);
}

/** Parses a comma-separated list of identifiers into facts. Earlier ones, and those listed with a file, rank higher. */
const listedNames = (list: string | undefined, file?: string, branch?: string): Fact[] =>
  (list?.split(', ') ?? []).map((text, at) => ({
    kind: 'name',
    text,
    file,
    branch,
    priority: (file === undefined ? 5 : 8) - Math.log2(at + 1) / 2,
  }));

/** Parses a list item back into facts. `kind` comes from the heading of the item's list. */
export function factsInItem(kind: Kind, item: string): Fact[] {
  const [labelled = '', ...lines] = item.split(`\n${INDENT}`);
  const [label = '', branch] = BRANCHES.exec(labelled) ?? [];
  const first = labelled.slice(label.length);
  const detail = lines.join('\n') || undefined;
  if (kind === 'name') return listedNames(first);
  if (kind === 'changedFile') {
    const [, path, note, names] = CHANGED.exec(first) ?? [];
    if ((path ?? first).length > LONGEST_PATH) return [];
    if (path === undefined) return [{ kind: 'seenFile', text: first }];
    return [{ kind, text: path, branch, note, detail }, ...listedNames(names, path, branch)];
  }
  const [, text = first, cites, times, note] = CITED.exec(first) ?? [];
  return [{ kind, text, branch, cites, times: Number(times ?? 1), note, detail }];
}
