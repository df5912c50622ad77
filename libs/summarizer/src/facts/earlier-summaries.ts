// Splits an earlier summary back into separate facts, so that a new summary lists them instead of nesting the old text.

import { textOf } from '#formats';
import type { Fact, Kind } from '../ledger/fact.js';
import { readLedger, type ParsedSummary } from '../ledger/read-ledger.js';
import { factsInItem } from '../ledger/items.js';
import { isKeptPrompt } from '../quotes/prompts-and-replies.js';
import { sectionsOfToolSummary } from '../quotes/tool-summaries.js';
import { readSections, type Section } from '../sections.js';
import type { SourceMessage } from '../summarizer.js';
import { namesIn } from './names.js';

/** Matches the first line of a summary that was written without a model. */
const OPENING = /^I worked on (?:branch \S+|\d+ branches) \(\d+ messages?\)/;

const KIND_OF_SECTION: Record<Section, Kind> = {
  Comparison: 'finding',
  Goal: 'request',
  Conclusions: 'finding',
  'Tried and failed': 'deadEnd',
  Blockers: 'deadEnd',
  Decisions: 'decision',
  'Files touched': 'finding',
  'Open questions': 'question',
  'Next step': 'nextStep',
};
/** The priority of a finding taken from an earlier summary: about that of a reply that states a result. */
const FINDING_PRIORITY = 6;
const NAME_PRIORITY = 5;

export function earlierFactsOf({ parts }: SourceMessage): Omit<ParsedSummary, 'prose'> {
  const written = parts.filter((part) => part.type !== 'other' && !isKeptPrompt(part));
  const { prose, facts, leftOut } = readLedger(textOf(written));
  const toolSections = sectionsOfToolSummary(prose);
  const hasRequests = facts.some(({ kind }) => kind === 'request');
  const quoted = [...(toolSections ?? readSections(prose))]
    .filter(([section]) => section !== 'Goal' || !hasRequests)
    .flatMap(([section, items]) =>
      items
        .filter((item) => !OPENING.test(item))
        .flatMap((item) => factsInItem(KIND_OF_SECTION[section], item)),
    )
    .map((fact) => (fact.kind === 'finding' ? { ...fact, priority: FINDING_PRIORITY } : fact));
  // A summary by a tool such as Claude Code has no list of identifiers, so they are collected from all of its text.
  const names = (toolSections ? namesIn(prose) : []).map((text): Fact => ({
    kind: 'name',
    text,
    priority: NAME_PRIORITY,
  }));
  return { facts: [...facts, ...quoted, ...names], leftOut };
}
