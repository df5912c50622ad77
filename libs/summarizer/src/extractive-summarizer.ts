import { estimateText, excerpt, textOf } from '#formats';
import {
  fairShares,
  listed,
  listWithin,
  startWithin,
  USUAL_CHARACTERS_PER_TOKEN,
} from './budget.js';
import { callText, printsFiles, showsFiles, stepsLeftIn } from './calls/calls.js';
import { bothEnds, plain } from './calls/error-lines.js';
import { splitLedger } from './ledger.js';
import { isKeptPrompt, promptsIn, repliesIn, type Quote } from './quotes.js';
import { readSections, SECTIONS, type Section } from './sections.js';
import type { Draft, SourceMessage, Summarizer, SummaryRequest, Thread } from './summarizer.js';
import { toolExchanges, type ToolExchange } from './calls/tool-exchanges.js';
import { sectionsOfToolSummary } from './tool-summaries.js';

const LATEST = { replies: 3, calls: 6, questions: 2 };
const MOST_STEPS = 5;
const OPENING = /^I worked on /;
const DECIDES =
  /\b(?:I|we)(?: have|'ve)? (?:decided|chose|chosen|settled on|went with)\b|^decision:/i;
const PLANS = /^(?:next\b|todo\b)|\b(?:next step|still (?:need|have) to)\b/i;

type Lines = Map<Section, string[]>;

/** Needs no model. It quotes the transcript, and puts each quote under the heading that it seems to fit. */
export class ExtractiveSummarizer implements Summarizer {
  draft({ purpose, threads, maxTokens, aimFor = maxTokens }: SummaryRequest): Promise<Draft> {
    const opening = startWithin(openingOf(threads), Math.ceil(aimFor / 2));
    const room = aimFor - estimateText(opening);
    const longest = Math.floor((room * USUAL_CHARACTERS_PER_TOKEN) / (4 * threads.length));
    const all = threads.map((thread) => ({ ...thread, lines: linesOf(thread, longest) }));

    const lists = SECTIONS.map((section) => ({
      heading: `${section}:`,
      items:
        section === 'Comparison'
          ? compared(threads)
          : all.flatMap(({ branch, lines }) =>
              (lines.get(section) ?? []).map((line) =>
                all.length > 1 ? `On ${branch}: ${line}` : line,
              ),
            ),
    })).filter(({ items }) => items.length > 0);
    const wants = lists.map(({ heading, items }) => estimateText(listed(heading, items)));
    const shares = fairShares(wants, room - lists.length);
    const sections = lists
      .map(({ heading, items }, at) => listWithin(heading, items, shares[at] ?? 0))
      .filter(Boolean);
    // In notes, the opening would be taken for progress.
    const opens = purpose !== 'notes' || sections.length === 0;
    const prose = (opens ? [opening, ...sections] : sections).join('\n');
    return Promise.resolve({ summarizer: 'extractive', prose });
  }
}

const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

function openingOf(threads: readonly Thread[]): string {
  const messages = threads.reduce((sum, thread) => sum + thread.messages.length, 0);
  const [only, ...others] = threads;
  const where =
    only && others.length === 0 ? `branch ${only.branch}` : `${threads.length} branches`;
  return `I worked on ${where} (${counted(messages, 'message')}).`;
}

function compared(threads: readonly Thread[]): string[] {
  if (threads.length < 2) return [];
  return threads.map(({ branch, messages }) => {
    const exchanges = toolExchanges(messages);
    const last = exchanges.at(-1);
    if (!last) return `${branch}: no tool calls.`;
    const failed = exchanges.filter((exchange) => exchange.failed).length;
    const ending =
      last.output === undefined ? 'has no result' : last.failed ? 'failed' : 'did not fail';
    return `${branch}: ${failed} of ${counted(exchanges.length, 'tool call')} failed, and the last ${ending} [${last.entry}].`;
  });
}

const sentencesIn = ({ entry, text }: Quote): Quote[] =>
  text.split(/(?<=[.?!])\s|\n/).map((sentence) => ({ entry, text: sentence.trim() }));

function linesOf({ title, messages }: Thread, longest: number): Lines {
  const lines = earlierLines(messages, longest);
  const add = (section: Section, quotes: readonly Quote[], length: number): void => {
    const fresh = quotes.map(
      ({ entry, text }) => `${excerpt(text, Math.max(40, Math.min(length, longest)))} [${entry}]`,
    );
    lines.set(section, [...new Set([...(lines.get(section) ?? []), ...fresh])]);
  };
  const [prompts, replies] = [promptsIn(messages), repliesIn(messages)];
  const exchanges = toolExchanges(messages);
  const ending = replies.slice(-1).flatMap(sentencesIn);

  if (title !== undefined && !lines.has('Goal')) lines.set('Goal', [excerpt(title, 200)]);
  add('Goal', prompts.slice(0, 1), 1000);
  add('Goal', prompts.slice(1), 400);
  add('Conclusions', workedCalls(exchanges), 400);
  const latest = replies.slice(-LATEST.replies);
  // A report is often followed by a word or two more.
  const report = latest.toSorted((a, b) => a.text.length - b.text.length).at(-1);
  for (const reply of latest)
    add('Conclusions', [reply], reply === report || reply === latest.at(-1) ? 1500 : 400);
  add(
    'Decisions',
    replies.flatMap(sentencesIn).filter(({ text }) => DECIDES.test(text)),
    300,
  );
  if (replies.length > 0)
    for (const outdated of ['Open questions', 'Next step'] as const) lines.delete(outdated);
  const lastTurn = messages.findLast(
    ({ role, isInjected }) => (role === 'user' || role === 'assistant') && !isInjected,
  );
  if (lastTurn?.entry === replies.at(-1)?.entry)
    add(
      'Open questions',
      ending.filter(({ text }) => text.endsWith('?')).slice(-LATEST.questions),
      300,
    );
  add('Next step', ending.filter(({ text }) => PLANS.test(text)).slice(-1), 300);
  // An agent that has reported back often leaves its plan as it was.
  const hasReported =
    lastTurn?.role === 'assistant' && lastTurn.parts.every(({ type }) => type !== 'call');
  if (!hasReported) add('Next step', stepsLeft(exchanges), 300);
  return lines;
}

/** Earlier summaries go under the same headings, so that a summary of summaries does not nest. */
function earlierLines(messages: readonly SourceMessage[], longest: number): Lines {
  const lines: Lines = new Map();
  for (const { parts } of messages.filter(({ isSummary }) => isSummary)) {
    const written = parts.filter((part) => part.type !== 'other' && !isKeptPrompt(part));
    const { prose } = splitLedger(textOf(written));
    for (const [heading, items] of sectionsOfToolSummary(prose) ?? readSections(prose)) {
      const section = heading === 'Comparison' ? 'Conclusions' : heading;
      const kept = items
        .filter((item) => !OPENING.test(item))
        .map((item) => bothEnds(item, Math.max(60, longest)));
      if (kept.length > 0) lines.set(section, [...(lines.get(section) ?? []), ...kept]);
    }
  }
  return lines;
}

/** Of the plan that the agent last wrote down with a tool. */
function stepsLeft(exchanges: readonly ToolExchange[]): Quote[] {
  const plans = exchanges.flatMap(({ entry, call, failed }) => {
    const steps = call && !failed && stepsLeftIn(call);
    return steps ? [steps.map((text) => ({ entry, text }))] : [];
  });
  return plans.at(-1)?.slice(0, MOST_STEPS) ?? [];
}

/** The ledger has those that failed, and the files that were read. */
function workedCalls(exchanges: readonly ToolExchange[]): Quote[] {
  const worked = exchanges.filter(({ failed, call }) => !failed && !(call && stepsLeftIn(call)));
  const deeds = worked.filter(({ call }) => !call || !(showsFiles(call) || printsFiles(call)));
  return (deeds.length > 0 ? deeds : worked)
    .slice(-LATEST.calls)
    .map(({ entry, call, output, isRunning }) => {
      const asked = call ? `I ran ${callText(call, 160)}` : 'An earlier call';
      const answer =
        output === undefined ? 'no result yet' : bothEnds(plain(output), 160) || 'no output';
      return { entry, text: `${asked} → ${isRunning ? '(not seen to end) ' : ''}${answer}` };
    });
}
