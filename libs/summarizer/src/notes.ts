import { withoutCitations } from './checks/text/citations.js';
import type { Kind } from './ledger/fact.js';
import { listsOf } from './ledger/ledger.js';
import { readSections, type Section } from './sections.js';
import type { Summary } from './summary.js';

const MAX_FILES = 50;
const REQUESTS: readonly Kind[] = ['task', 'request'];
const PROGRESS: readonly Kind[] = ['outcome', 'finding', 'deadEnd'];
/** The kinds of fact that have their own field in a checkpoint's notes. Other facts go into the notes' `context`. */
const IN_FIELDS: readonly Kind[] = [...PROGRESS, 'decision', 'question', 'nextStep', 'seenFile'];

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

const asText = (lines: readonly string[]): string | undefined =>
  unlessEmpty(withoutCitations(lines.join('\n')));

/** Converts a summary into a checkpoint's notes. Prose without headings all goes into `progress`. */
export function notesOf({ prose, ledger, changedFiles }: Summary): Notes {
  const sections = readSections(prose);
  const written = (...headings: Section[]): string[] =>
    headings.flatMap((one) => sections.get(one) ?? []);
  const recorded = (...kinds: readonly Kind[]): string[] =>
    ledger.items.filter(({ kind }) => kinds.includes(kind)).map(({ text }) => text);

  const goal = written('Goal');
  const progress = written('Conclusions', 'Tried and failed', 'Comparison', 'Files touched');
  const inFields = [...IN_FIELDS, ...(goal.length > 0 ? [] : REQUESTS)];
  const context = listsOf(ledger.items.filter(({ kind }) => !inFields.includes(kind)));
  return {
    task: asText(goal.length > 0 ? goal : recorded(...REQUESTS)),
    progress: unlessEmpty([...progress, ...recorded(...PROGRESS)]),
    nextAction: asText([...written('Next step'), ...recorded('nextStep')]),
    blockers: unlessEmpty([...written('Blockers', 'Open questions'), ...recorded('question')]),
    decisions: unlessEmpty([...written('Decisions'), ...recorded('decision')]),
    context: unlessEmpty([...context, ledger.leftOut].join('\n').trim()),
    files: unlessEmpty(changedFiles.slice(-MAX_FILES).map((path) => ({ path }))),
  };
}
