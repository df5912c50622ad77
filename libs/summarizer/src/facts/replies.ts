// Extracts facts from the agent's replies: its outcome, findings, decisions, questions and next steps.

import type { Step } from '../calls/steps.js';
import { entryNumber, type Fact } from '../ledger/fact.js';
import { sentencesIn, type Sentence } from '../quotes/sentences.js';
import type { Reply } from '../quotes/speech.js';
import { asks, isFiller, TELLING, worthOf } from '../quotes/worth.js';
import { bothEnds, oneLine } from '../text.js';

const DECIDES =
  /\b(?:I|we)(?: have|'ve)? (?:decided|chose|chosen|settled on|went with)\b|^decision:/i;
const PLANS = /^(?:next\b|todo\b)|\b(?:next step|still (?:need|have) to)\b/i;
const MOST = { repliesOfAnOutcome: 3, questions: 2, steps: 5 };
const ROUTINE = 3;
const LONG_REPLY = 200;

interface Read extends Reply {
  readonly sentences: readonly Sentence[];
  /** The score of the reply's best sentence. */
  readonly worth: number;
}

const bestWorth = (sentences: readonly Sentence[]): number =>
  sentences.reduce((best, one) => Math.max(best, worthOf(one)), -Infinity);

/** Keeps the last copy of each reply. Drops uninformative replies that repeat, such as answers to a heartbeat. */
function withoutRoutine(all: readonly Reply[]): Read[] {
  const replies = all.map((reply) => {
    const sentences = sentencesIn(reply.text);
    return { ...reply, sentences, worth: bestWorth(sentences) };
  });
  const seen = new Map<string, { count: number; last: Read }>();
  for (const reply of replies)
    seen.set(reply.text, { count: (seen.get(reply.text)?.count ?? 0) + 1, last: reply });
  const own = replies.filter((reply) => {
    const { count = 0, last } = seen.get(reply.text) ?? {};
    return reply === last && (count < ROUTINE || reply.worth >= TELLING);
  });
  const toLastPrompt = replies.filter(({ prompts }) => prompts === replies.at(-1)?.prompts);
  return own.length > 0 ? own : toLastPrompt.slice(0, 1);
}

/** Picks the replies that state the outcome: the last one, plus earlier ones if it is only a short remark. */
function concluding(replies: readonly Read[]): Read[] {
  const latest = replies.filter(({ worth }) => worth >= 0).slice(-MOST.repliesOfAnOutcome);
  const sinceLastPrompt = latest.filter(({ prompts }) => prompts === latest.at(-1)?.prompts);
  const report = sinceLastPrompt.findIndex(
    ({ endsTurn, text }) => endsTurn && text.length >= LONG_REPLY,
  );
  if (report !== -1) return sinceLastPrompt.slice(report);
  const telling = latest.findLastIndex(
    ({ worth, text }) => worth >= TELLING || text.length >= LONG_REPLY,
  );
  return telling === -1 ? sinceLastPrompt : latest.slice(telling);
}

function outcomeOf(last: readonly Reply[], steps: readonly Step[]): Fact[] {
  const cites = [...new Set(last.map(({ entry }) => entry))].join(', ');
  const step = steps.findLast(({ kind }) => kind !== 'plan');
  const reply = last.at(-1);
  if (reply) {
    const endsBadly =
      step?.failed === true &&
      step.kind !== 'read' &&
      entryNumber(step.entry) > entryNumber(reply.entry);
    const detail = endsBadly
      ? `After that, the last call failed [${step.entry}]: ${step.text}`
      : undefined;
    return [{ kind: 'outcome', text: last.map(({ text }) => text).join('\n'), cites, detail }];
  }
  if (!step) return [];
  const result =
    step.output === undefined ? 'no result' : bothEnds(oneLine(step.totals ?? step.output), 400);
  const text = `No conclusion was written. The last call was ${bothEnds(step.text, 200)} → ${result || 'no output'}`;
  return [{ kind: 'outcome', text, cites: step.entry }];
}

function findingOf({ entry, sentences, endsTurn }: Read, latest: number): Fact[] {
  const said = sentences.filter(
    (one) => !one.isCode && !isFiller(one) && !DECIDES.test(one.text) && !asks(one.text),
  );
  const worth = bestWorth(said);
  const text = said
    .map((one) => one.text)
    .join('\n')
    // A final colon introduced a call or code that is not quoted, so it becomes a full stop.
    .replace(/:$/, '.');
  const isWorthIt = endsTurn ? worth >= 0 : worth >= 1 || text.length >= LONG_REPLY / 2;
  const onlyAsks =
    endsTurn &&
    worth < TELLING &&
    text.length < LONG_REPLY &&
    sentences.some((one) => asks(one.text));
  if (text === '' || !isWorthIt || onlyAsks) return [];
  return [
    { kind: 'finding', text, cites: entry, worth: worth + 2 * Number(endsTurn) + 3 * latest },
  ];
}

function quotes(kind: Fact['kind'], reply: Read, wanted: (text: string) => boolean): Fact[] {
  const found = reply.sentences.filter((one) => !one.isCode && wanted(one.text));
  return found.map(({ text }) => ({ kind, text, cites: reply.entry }));
}

/** With `isForNotes`, decisions and open points are also quoted from the outcome, as notes have fields for them. */
export function replyFactsOf(
  all: readonly Reply[],
  steps: readonly Step[],
  isForNotes: boolean,
): Fact[] {
  const replies = withoutRoutine(all);
  const last = concluding(replies);
  const told = last.length > 0 || steps.length > 0 ? last : replies.slice(-1);
  const others = replies.filter((reply) => !told.includes(reply));
  const quoted = isForNotes ? replies : others;
  const ending = quoted.at(-1) === replies.at(-1) ? quoted.slice(-1) : [];

  // Ignore the to-do list once the agent has given its final report, because agents often leave it out of date.
  const hasReported = all.at(-1)?.isLast === true && all.at(-1)?.endsTurn === true;
  const plan = hasReported
    ? undefined
    : steps.findLast(({ planLeft, failed }) => planLeft && !failed);
  return [
    ...outcomeOf(told, steps),
    ...others.flatMap((reply, at) => findingOf(reply, at / others.length)),
    ...quoted.flatMap((reply) => quotes('decision', reply, (text) => DECIDES.test(text))),
    ...ending
      .filter(({ isLast }) => isLast)
      .flatMap((reply) =>
        quotes('question', reply, (text) => text.endsWith('?')).slice(-MOST.questions),
      ),
    ...ending.flatMap((reply) => quotes('nextStep', reply, (text) => PLANS.test(text)).slice(-1)),
    ...(plan?.planLeft ?? [])
      .slice(0, MOST.steps)
      .map((text, at): Fact => ({ kind: 'nextStep', text, cites: plan?.entry, worth: -at })),
  ];
}
