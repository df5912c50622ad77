// Reads the summary that a coding tool wrote when it compacted its own context. Such a summary is long and full of
// code, so it is split by section rather than by line.

import { addToGroup } from '../collections.js';
import type { Section } from '../sections.js';

const OPENING = /^(?:This session is being continued from|A summary of our conversation so far)/;
const HEADING = /^(?:#{1,2} (?:\d+\. )?|\d+\. (?=.{1,60}:\**$))(.{1,80})$/;
const FENCE = /^\s*```/;
const BOILERPLATE = /^(?:Please continue the conversation|If you need specific details from)/;

/** Maps the headings in summaries by the Claude Code and pi agents to our sections. Other headings' text is dropped. */
const HEADINGS: readonly (readonly [RegExp, Section])[] = [
  [/\b(?:goals?|primary request|constraints)\b/i, 'Goal'],
  [/\b(?:next steps?|pending tasks|remaining)\b/i, 'Next step'],
  [/\b(?:errors|failed)\b/i, 'Tried and failed'],
  [/\bdecisions?\b/i, 'Decisions'],
  [/\b(?:progress|current|completed|status|problem solving|context)\b/i, 'Conclusions'],
];

/** Returns the prose under each heading as one item, or undefined if the text is not a coding tool's summary. */
export function sectionsOfToolSummary(text: string): Map<Section, string[]> | undefined {
  if (!OPENING.test(text)) return undefined;
  const parts: { section: Section | undefined; lines: string[] }[] = [];
  let isCode = false;
  for (const line of text.split(/\r?\n/)) {
    if (FENCE.test(line)) isCode = !isCode;
    if (isCode || FENCE.test(line) || BOILERPLATE.test(line) || line.trim() === '') continue;
    const heading = HEADING.exec(line.trimEnd())?.[1];
    const section = HEADINGS.find(([words]) => words.test(heading ?? ''))?.[1];
    if (heading === undefined) parts.at(-1)?.lines.push(line.trim());
    else parts.push({ section, lines: [] });
  }
  const sections = new Map<Section, string[]>();
  for (const { section, lines } of parts) {
    if (!section || lines.length === 0) continue;
    const item = lines.join(' ').replace(/^- /, '');
    addToGroup(sections, section, item);
  }
  return sections.size > 0 ? sections : undefined;
}
