// Splits an answer into lines and claims (sentences), so that one claim can be removed without changing the rest.

import { readSections } from '../../sections.js';
import { withoutCitations } from './citations.js';
import { wordsOf } from './words.js';

export interface Claim {
  /** The claim exactly as written, including the space after it. */
  readonly written: string;
  /** The claim without its citations. */
  readonly text: string;
  /** Set when the claim is a title or lead-in that only introduces what follows. */
  readonly isHeading: boolean;
}

export interface Line {
  /** The line's bullet or number, followed by the section's name if the line opens a section. */
  readonly prefix: string;
  readonly opensSection: boolean;
  readonly claims: readonly Claim[];
}

const BLOCK_OR_LINE = /^[ \t]*```[^\n`]*\n[^]{0,5000}?```[ \t]*$|^.*$/gm;
const BULLET = /^\s*(?:(?:[-*•+>]|#{1,6}|[*_]{0,2}\(?\d{1,3}[.)])\s+|\d{1,3}、)*/;
const LABEL = /^[*_]{0,2}[a-z ]{3,40}[*_]{0,2}(?::[*_]{0,2}\s*|\s*$)/i;
const CITED = String.raw`(?: ?[[(]e\d[\de, –-]{0,60}[\])]\.?)*`;
/** Matches the end of a sentence with its citations. Also matches code and quotations, so that they are skipped. */
const SENTENCE_END = new RegExp(
  String.raw`\`[^\`]{1,500}\`|"[^"]{1,500}"|“[^”]{1,500}”|((?<!\b(?:e\.g|i\.e|vs|Mrs?|Dr|No|approx))[.!?]${CITED}\s+(?![a-z]+ |[[(]e\d)|[。！？]${CITED}\s*)`,
  'g',
);

function splitSentences(text: string): string[] {
  const sentences: string[] = [];
  let start = 0;
  for (const { 1: end, index } of text.matchAll(SENTENCE_END)) {
    if (end !== undefined) sentences.push(text.slice(start, (start = index + end.length)));
  }
  return start < text.length ? [...sentences, text.slice(start)] : sentences;
}

function lineOf(line: string): Line {
  const bullet = BULLET.exec(line)?.[0] ?? '';
  const label = LABEL.exec(line.slice(bullet.length))?.[0] ?? '';
  const opensSection = label !== '' && !/^\W*none/i.test(label) && readSections(label).size === 0;
  const prefix = opensSection ? bullet + label : bullet;
  const rest = line.slice(prefix.length);
  const pieces = rest.includes('\n') ? [rest] : splitSentences(rest);
  const claims = pieces.map((written) => {
    const text = withoutCitations(written).trim();
    const isMarked = (bullet.includes('#') && !opensSection) || /^\*\*[^*]+\*\*$/.test(text);
    const isTitle = isMarked && !/[.!。]\**$/.test(text);
    return { written, text, isHeading: isTitle || /[:：][*_]{0,2}$/.test(text) };
  });
  return { prefix, opensSection, claims };
}

export const linesOfAnswer = (answer: string): Line[] =>
  (answer.replace(/\r\n?/g, '\n').match(BLOCK_OR_LINE) ?? []).map(lineOf);

const PLACEHOLDER =
  /^[\s*_([<]*(?:none|n\/a|nothing|unknown|tbd|todo|null|undefined|not applicable|无|なし)(?: (?:yet|recorded|noted|so far|to report))?[\s*_.。)\]>]*$/i;

const BLANK_TO_FILL =
  /[[<{](?:insert|add|describe|fill in|your) [\w ]{1,60}[\]>}]|[[<{][\w ]{1,60} here[\]>}]/i;

export const isPlaceholder = ({ text }: Claim): boolean =>
  PLACEHOLDER.test(text) || BLANK_TO_FILL.test(unquoted(text));

export const hasContent = (claim: Claim): boolean =>
  !claim.isHeading && !isPlaceholder(claim) && wordsOf(claim.text).length > 0;

/** Rebuilds the answer with `rewrite` applied to each claim. Lines and sections that end up empty are dropped. */
export function rewritten(lines: readonly Line[], rewrite: (claim: Claim) => string): string {
  const kept: string[] = [];
  let isSectionEmpty = true;
  for (const { prefix, opensSection, claims } of lines.toReversed()) {
    const text = claims.map(rewrite).join('');
    if (text !== '') isSectionEmpty = false;
    const isNeeded = opensSection ? !isSectionEmpty : text !== '' || claims.length === 0;
    const line = (prefix + text).trimEnd();
    if (isNeeded && (line !== '' || kept.at(-1) !== '')) kept.push(line);
    if (opensSection) isSectionEmpty = true;
  }
  return kept.reverse().join('\n').trim();
}

/** Replaces quotations and code with `…`, leaving only the author's own words to be checked. */
export const unquoted = (text: string): string =>
  text
    .replace(
      /```[^]*|`[^`]{1,500}`|"[^"]{1,500}"|“[^”]{1,500}”|「[^」]{1,500}」|(?<!\w)'.{1,500}?'(?!\w)/g,
      '…',
    )
    .replaceAll('’', "'");
