// Renders briefings, digests and transcripts as Markdown. User text always goes in an indented block or a code span, so
// that it is displayed literally.

import { stringOrJson } from '../core/fields.js';
import { answeredBy, type MessageView, type Part } from '../core/view.js';

interface Briefing {
  readonly session: string;
  readonly name: string;
  readonly entry: string;
  readonly branch: string;
  readonly actor: { readonly id: string; readonly mintedBy?: readonly string[] };
  readonly time: string;
  readonly task: unknown;
  readonly progress: unknown;
  readonly blockers: unknown;
  readonly decisions: unknown;
  readonly nextAction: unknown;
  readonly context: unknown;
  readonly files: readonly { readonly path: string }[];
  readonly quoted: boolean;
  readonly openToolCalls: readonly { readonly id: string; readonly name: string }[];
  readonly entriesSince: number;
  readonly unmergedWork: string | null;
}

function span(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  return longest === 0 ? fence + text + fence : `${fence} ${text} ${fence}`;
}

function section(heading: string, note: unknown): string[] {
  const text = Array.isArray(note)
    ? note.map((item) => `- ${stringOrJson(item)}`).join('\n')
    : stringOrJson(note ?? '');
  if (text.trim() === '') return [];
  return [`## ${heading}`, block(text)];
}

const block = (text: string): string =>
  text
    .trimEnd()
    .split(/\r\n|[\r\n]/)
    .map((line) => `    ${line}`)
    .join('\n');

function partMarkdown(part: Part): string[] {
  const oneLine = (text: string): string => span(text.replace(/\s+/g, ' '));
  switch (part.type) {
    case 'text':
      return part.text.trim() === '' ? [] : [block(part.text)];
    case 'reasoning':
      return part.text.trim() === ''
        ? ['_Reasoning, not readable._']
        : ['_Reasoning:_', block(part.text), '_End of reasoning._'];
    case 'media':
      return [`_An attached ${part.kind}._`];
    case 'other':
      return [`_A block of type_ ${oneLine(part.name)}`];
    case 'call':
      return [`**Calls** ${oneLine(part.name)} (${oneLine(part.id)}):`, block(part.input)];
    case 'result': {
      const heading = `**${part.isError ? 'Error' : 'Result'}** of ${oneLine(answeredBy(part))}:`;
      return [heading, ...part.parts.flatMap(partMarkdown)];
    }
  }
}

/** Matches a control character, and the rest of a terminal colour code if it starts one. */
const CONTROL = /[^\P{Cc}\n\t](\[[\d;]*m)?/gu;
/** Matches the Unicode marks that break or reorder the text around them. */
const LAYOUT_MARK = /[\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Markdown is for reading, often in a terminal, so it has no character that a terminal would obey. */
const printable = (text: string): string =>
  text
    .replace(CONTROL, (_, colour?: string) => (colour ? '' : '\ufffd'))
    .replace(LAYOUT_MARK, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

const paragraphs = (texts: readonly string[]): string => printable(texts.join('\n\n'));

export const transcriptHeading = (session: string, ref: string, head: string): string =>
  printable(`# Session ${span(session)}: ${span(ref)} at ${head}\n`);

/** `origin` is a fixed label such as `merge`. It is not escaped, so it must never be user text. */
export function messageMarkdown(entry: string, view: MessageView, origin?: string): string {
  const notes = [origin, view.aborted ? 'interrupted' : undefined].filter(
    (note) => note !== undefined,
  );
  const heading = `## ${entry}: ${view.role}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
  const parts = view.parts.flatMap(partMarkdown);
  if (parts.length === 0 && !view.aborted) return '';
  return `\n${paragraphs([heading, ...parts])}\n`;
}

export function briefingMarkdown(briefing: Briefing): string {
  const { session, name, entry, branch, actor, time, entriesSince } = briefing;
  const via = actor.mintedBy ? ` (via ${actor.mintedBy.map(span).join(', ')})` : '';
  const since = entriesSince === 1 ? '1 entry' : `${entriesSince} entries`;
  return paragraphs([
    `# Checkpoint ${span(name)} of ${span(session)}`,
    [
      `Saved at ${entry} of ${span(branch)} by ${span(actor.id)}${via}, ${time}.`,
      ...(entriesSince > 0 ? [`That branch has ${since} that the checkpoint does not.`] : []),
      ...(briefing.quoted
        ? ['It has no notes, so what follows is quoted from the transcript.']
        : []),
    ].join('\n'),
    ...section('Task', briefing.task),
    ...section('Progress', briefing.progress),
    ...section('Blockers', briefing.blockers),
    ...section('Decisions', briefing.decisions),
    ...section('Context', briefing.context),
    ...section(
      'Files',
      briefing.files.map(({ path }) => path),
    ),
    ...section(
      'Calls without a result',
      briefing.openToolCalls.map((call) => `${call.name} (${call.id})`),
    ),
    ...section('Work on other branches', briefing.unmergedWork),
    ...section('Next action', briefing.nextAction),
  ]);
}

export function digestMarkdown(digested: {
  readonly session: string;
  readonly title: string | null;
  readonly branch: string;
  readonly head: string;
  readonly activeAt: string;
  readonly digest?: string;
  readonly summarizer?: string;
  readonly unmerged: readonly { readonly branch: string }[];
}): string {
  const { session, title, branch, head, activeAt, digest, summarizer = '' } = digested;
  return paragraphs([
    `# Session ${span(session)}`,
    `Last active ${activeAt}, with ${span(branch)} at ${head}. Digest by ${span(summarizer)}.`,
    ...section('Title', title),
    ...section('Digest', digest),
    ...section(
      'Branches with work that is not merged',
      digested.unmerged.map((other) => other.branch),
    ),
  ]);
}
