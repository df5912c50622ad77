// Extracts facts from the agent's replies: its outcome, findings, decisions, questions and next steps.

import type { Step } from '../calls/steps.js';
import { countEach } from '../collections.js';
import { entryNumber, type Fact } from '../ledger/fact.js';
import { sentencesIn, type Sentence } from '../quotes/sentences.js';
import type { Reply } from '../quotes/prompts-and-replies.js';
import { isQuestion, isFiller, RESULT_SCORE, sentenceScore } from '../quotes/scores.js';
import { cutMiddle, oneLine } from '../text.js';

const DECIDES =
  /\b(?:I|we)(?: have|'ve)? (?:decided|chose|chosen|settled on|went with)\b|^decision:/i;
const PLANS = /^(?:next\b|todo\b)|\b(?:next step|still (?:need|have) to)\b/i;
const MAX = { outcomeReplies: 3, questions: 2, steps: 5 };
const ROUTINE_REPEATS = 3;
const LONG_REPLY = 200;

interface ScoredReply extends Reply {
  readonly sentences: readonly Sentence[];
  /** The score of the reply's best sentence. */
  readonly score: number;
}

const bestScore = (sentences: readonly Sentence[]): number =>
  sentences.reduce((best, one) => Math.max(best, sentenceScore(one)), -Infinity);

/** Keeps the last copy of each reply. Drops replies that recur and state no result, such as "OK" to a periodic check. */
function withoutRoutine(all: readonly Reply[]): ScoredReply[] {
  const replies = all.map((reply) => {
    const sentences = sentencesIn(reply.text);
    return { ...reply, sentences, score: bestScore(sentences) };
  });
  const counts = countEach(replies.map(({ text }) => text));
  const lastWithText = new Map(replies.map((reply) => [reply.text, reply]));
  const own = replies
    .filter((reply) => reply === lastWithText.get(reply.text))
    .filter(
      ({ text, score }) => (counts.get(text) ?? 0) < ROUTINE_REPEATS || score >= RESULT_SCORE,
    );
  const toLastPrompt = replies.filter(({ prompts }) => prompts === replies.at(-1)?.prompts);
  return own.length > 0 ? own : toLastPrompt.slice(0, 1);
}

/** Picks the replies that state the outcome: the last one, plus earlier ones if it is only a short remark. */
function outcomeReplies(replies: readonly ScoredReply[]): ScoredReply[] {
  const latest = replies.filter(({ score }) => score >= 0).slice(-MAX.outcomeReplies);
  const sinceLastPrompt = latest.filter(({ prompts }) => prompts === latest.at(-1)?.prompts);
  const report = sinceLastPrompt.findIndex(
    ({ endsTurn, text }) => endsTurn && text.length >= LONG_REPLY,
  );
  if (report !== -1) return sinceLastPrompt.slice(report);
  const informative = latest.findLastIndex(
    ({ score, text }) => score >= RESULT_SCORE || text.length >= LONG_REPLY,
  );
  return informative === -1 ? sinceLastPrompt : latest.slice(informative);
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
    step.output === undefined ? 'no result' : cutMiddle(oneLine(step.totals ?? step.output), 400);
  const text = `No conclusion was written. The last call was ${cutMiddle(step.text, 200)} → ${result || 'no output'}`;
  return [{ kind: 'outcome', text, cites: step.entry }];
}

function findingOf({ entry, sentences, endsTurn }: ScoredReply, latest: number): Fact[] {
  const said = sentences.filter(
    (one) => !one.isCode && !isFiller(one) && !DECIDES.test(one.text) && !isQuestion(one.text),
  );
  const score = bestScore(said);
  const text = said
    .map((one) => one.text)
    .join('\n')
    // A final colon introduced a call or code that is not quoted, so it becomes a full stop.
    .replace(/:$/, '.');
  const isUseful = endsTurn ? score >= 0 : score >= 1 || text.length >= LONG_REPLY / 2;
  const onlyAsks =
    endsTurn &&
    score < RESULT_SCORE &&
    text.length < LONG_REPLY &&
    sentences.some((one) => isQuestion(one.text));
  if (text === '' || !isUseful || onlyAsks) return [];
  const priority = score + 2 * Number(endsTurn) + 3 * latest;
  return [{ kind: 'finding', text, cites: entry, priority }];
}

function quotes(kind: Fact['kind'], reply: ScoredReply, wanted: (text: string) => boolean): Fact[] {
  const found = reply.sentences.filter((one) => !one.isCode && wanted(one.text));
  return found.map(({ text }) => ({ kind, text, cites: reply.entry }));
}

/** Extracts facts from replies. With `isForNotes`, decisions and questions in the final replies are also listed separately. */
export function replyFactsOf(
  all: readonly Reply[],
  steps: readonly Step[],
  isForNotes: boolean,
): Fact[] {
  const replies = withoutRoutine(all);
  const last = outcomeReplies(replies);
  const outcome = last.length > 0 || steps.length > 0 ? last : replies.slice(-1);
  const others = replies.filter((reply) => !outcome.includes(reply));
  const quoted = isForNotes ? replies : others;
  const ending = quoted.at(-1) === replies.at(-1) ? quoted.slice(-1) : [];

  // Ignore the to-do list once the agent has given its final report, because agents often leave it out of date.
  const hasReported = all.at(-1)?.isLast === true && all.at(-1)?.endsTurn === true;
  const plan = hasReported
    ? undefined
    : steps.findLast(({ planLeft, failed }) => planLeft && !failed);
  return [
    ...outcomeOf(outcome, steps),
    ...others.flatMap((reply, at) => findingOf(reply, at / others.length)),
    ...quoted.flatMap((reply) => quotes('decision', reply, (text) => DECIDES.test(text))),
    ...ending
      .filter(({ isLast }) => isLast)
      .flatMap((reply) =>
        quotes('question', reply, (text) => text.endsWith('?')).slice(-MAX.questions),
      ),
    ...ending.flatMap((reply) => quotes('nextStep', reply, (text) => PLANS.test(text)).slice(-1)),
    ...(plan?.planLeft ?? [])
      .slice(0, MAX.steps)
      .map((text, at): Fact => ({ kind: 'nextStep', text, cites: plan?.entry, priority: -at })),
  ];
}
