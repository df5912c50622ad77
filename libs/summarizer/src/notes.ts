import { withoutCitations } from './checks/citations.js';
import { readSections, type Section } from './sections.js';
import type { Summary } from './summary.js';

const MOST_FILES = 50;

export interface Notes {
  readonly task?: string;
  readonly progress?: readonly string[];
  readonly nextAction?: string;
  readonly blockers?: readonly string[];
  readonly decisions?: readonly string[];
  readonly context?: string;
  readonly files?: readonly { readonly path: string }[];
}

const unlessEmpty = <Value extends { length: number }>(value: Value): Value | undefined =>
  value.length > 0 ? value : undefined;

/** A summary as a checkpoint's notes. One without headings is all progress. */
export function notesOf({ prose, ledger }: Summary): Notes {
  const sections = readSections(prose);
  const under = (...headings: Section[]): string[] =>
    headings.flatMap((one) => sections.get(one) ?? []);
  const changed = ledger.files.filter((file) => file.changed).slice(-MOST_FILES);
  return {
    task: unlessEmpty(withoutCitations(under('Goal').join('\n'))),
    progress: unlessEmpty(under('Conclusions', 'Tried and failed', 'Comparison', 'Files touched')),
    nextAction: unlessEmpty(withoutCitations(under('Next step').join('\n'))),
    blockers: unlessEmpty(under('Blockers', 'Open questions')),
    decisions: unlessEmpty(under('Decisions')),
    context: unlessEmpty(ledger.failures),
    files: unlessEmpty(changed.map(({ path }) => ({ path }))),
  };
}
