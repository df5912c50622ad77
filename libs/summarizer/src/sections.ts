import { addToGroup } from './collections.js';

/** The headings of a summary's sections, each with a pattern for the ways in which models write it. */
const SPELLINGS = {
  Comparison: 'comparison',
  Goal: 'goals?|task',
  Conclusions: 'conclusions?|progress',
  'Tried and failed': '(?:what (?:i|was) )?tried and failed(?: and why)?',
  Blockers: 'blockers?',
  Decisions: 'decisions?',
  'Files touched': 'files(?: touched)?',
  'Open questions': 'open questions?',
  'Next step': 'next (?:steps?|actions?)',
};

export type Section = keyof typeof SPELLINGS;

const HEADINGS = (Object.keys(SPELLINGS) as Section[]).map((section) => ({
  section,
  pattern: new RegExp(
    `^[#*_\\d. ]{0,8}(?:${SPELLINGS[section]})[*_]{0,2}(?::[*_]{0,2}(.*)|\\s*)$`,
    'i',
  ),
}));

/** Returns the lines under each heading, without bullets. Lines before the first heading count as conclusions. */
export function readSections(text: string): Map<Section, string[]> {
  const sections = new Map<Section, string[]>();
  let current: Section = 'Conclusions';
  for (const line of text.split(/\r?\n/)) {
    const heading = HEADINGS.find(({ pattern }) => pattern.test(line));
    current = heading?.section ?? current;
    const content = heading ? (heading.pattern.exec(line)?.[1] ?? '') : line;
    const item = content.trim().replace(/^(?:[-*•]|\d+[.)])\s+/, '');
    if (item === '' || /^(none|n\/a)\.?$/i.test(item)) continue;
    addToGroup(sections, current, item);
  }
  return sections;
}
