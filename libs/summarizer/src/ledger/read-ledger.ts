import type { Fact, Kind, LeftOut } from './fact.js';
import { factsInItem, INDENT } from './items.js';
import { ALL_KINDS, KINDS } from './kinds.js';
import { NOUNS, readLeftOut } from './left-out.js';
import { mapFactTexts, ROOT, ROOT_LINE } from './root.js';

/** Matches the list item, such as "(3 more left out)", with which older releases counted a summary's omitted facts. */
const MORE_LEFT_OUT = /^\((\d{1,9}) more left out\)$/;

const KIND_OF_HEADING = new Map(
  ALL_KINDS.toReversed()
    .filter((kind) => !KINDS[kind].isProse)
    .map((kind) => [KINDS[kind].heading, kind]),
);

export interface ParsedSummary {
  /** The summary's text without its lists of extracted facts. */
  readonly prose: string;
  readonly facts: readonly Fact[];
  readonly leftOut: readonly (readonly [LeftOut, number])[];
}

/** Splits a stored summary into its free text and the facts in its "as recorded" lists. */
export function readLedger(summary: string): ParsedSummary {
  const prose: string[] = [];
  const items: { kind: Kind; lines: string[] }[] = [];
  const leftOut: [LeftOut, number][] = [];
  let kind: Kind | undefined;
  let root = ROOT;
  for (const line of summary.split(/\r?\n/)) {
    const last = items.at(-1);
    const more = kind && MORE_LEFT_OUT.exec(line.slice(2))?.[1];
    if (kind && more) leftOut.push([kind, Number(more)]);
    else if (kind && line.startsWith('- ')) items.push({ kind, lines: [line.slice(2)] });
    else if (last && last.kind === kind && line.startsWith(INDENT)) last.lines.push(line);
    else {
      kind = KIND_OF_HEADING.get(line);
      const [counts, folder] = [readLeftOut(line), ROOT_LINE.exec(line)?.[1]];
      leftOut.push(...(counts ?? []).slice(0, NOUNS.size));
      root = folder ?? root;
      if (!(kind ?? counts ?? folder)) prose.push(line);
    }
  }
  const expandRoot = (text: string): string => text.replace(/\$ROOT(?!\w)/g, () => root);
  return {
    prose: expandRoot(prose.join('\n')),
    facts: items
      .flatMap((item) => factsInItem(item.kind, item.lines.join('\n')))
      .map((fact) => mapFactTexts(fact, expandRoot)),
    leftOut,
  };
}

/** Changes or removes lines of a model's text that would later be parsed as the summary's ledger (its lists of facts). */
export const withoutLedgerLines = (prose: string): string =>
  prose.replace(/^.+$/gm, (line) => {
    if (KIND_OF_HEADING.has(line)) return line.replace(', as recorded', '');
    return ROOT_LINE.test(line) || readLeftOut(line) ? '' : line;
  });
