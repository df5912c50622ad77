// Turns the user's prompts into facts, and ranks them.

import { addToCount } from '../collections.js';
import type { Fact } from '../ledger/fact.js';
import { hasRule, sentencesIn } from '../quotes/sentences.js';
import type { Prompt } from '../quotes/prompts-and-replies.js';
import { isQuestion } from '../quotes/scores.js';
import { cutMiddle, oneLine } from '../text.js';

const IN_ANSWER_TO = 'In answer to: ';
const NUMBERS = 'The numbers were: ';
const LONGEST_ANSWER = 140;
const LONGEST_ACK = 12;
const SHORT_QUESTION = 60;
/** Only a reply's last sentences are searched for a question. Earlier questions are usually rhetorical. */
const SENTENCES_SEARCHED = 12;
const OFFERS_MORE = /\b(?:anything|something) else\b/i;
const OPTION = /^[\s#*_(-]*(?:option |approach )?\(?([a-h1-9])(?:[.):]|\*\*|\s[-–—])/i;
const CHOICE =
  /\b(?:option )?([B-H1-9]|A(?! [a-z]{3})|[a-h](?=[.),]|$))\b|\b(first|second|third|fourth)\b/g;
const ORDINALS = ['first', 'second', 'third', 'fourth'];

const TIME =
  /\b\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?|\b\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?|\b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* \d\d?(?:st|nd|rd|th)?\b/g;
const NUMBER = /\b(?=[a-f]*\d)[\da-f]{6}[\da-f-]*\b|\b[a-f]{8}\b|\d+/g;
/** If more prompts than this differ only in their numbers, a program is assumed to have sent them. */
const MAX_MANUAL_REPEATS = 20;
const ROUTINE_REPEATS = 3;
const OPENING_LENGTH = 32;
/** A prompt with a lower priority than this gets space last, as when more than a dozen prompts start the same way. */
const MINOR = -4.7;

/** Finds the question in `reply` that a short prompt answers, along with any options that the prompt picks. */
function questionFor(answer: string, reply: string): string | undefined {
  const options = reply.split('\n').filter((line) => OPTION.test(line));
  const picked = Array.from(answer.matchAll(CHOICE)).flatMap(([, label, ordinal = '']) =>
    label === undefined
      ? (options[ORDINALS.indexOf(ordinal)] ?? [])
      : (options.findLast(
          (line) => OPTION.exec(line)?.[1]?.toLowerCase() === label.toLowerCase(),
        ) ?? []),
  );
  const ending = sentencesIn(reply)
    .slice(-SENTENCES_SEARCHED)
    .map(({ text }) => text);
  // A question counts only if it ends the reply, apart from a list of options and at most one more sentence.
  const closing = ending.findLastIndex(
    (text) => !OPTION.test(text) && !text.endsWith(':') && !isQuestion(text),
  );
  const last = ending.findLastIndex((text) => isQuestion(text) && !OFFERS_MORE.test(text));
  const at = last >= closing - 1 ? last : -1;
  if (at === -1 && picked.length === 0) return undefined;
  // Add context: "Shall I go ahead?" needs the sentence before it, and "Which one?" needs the options.
  const from = (ending[at]?.length ?? 0) < SHORT_QUESTION ? Math.max(0, at - 1) : at;
  const around = picked.length > 0 ? ending.slice(at, at + 1) : ending.slice(from);
  const pieces = [
    ...around.filter((text) => picked.length === 0 || !OPTION.test(text)),
    ...picked.map((line) => cutMiddle(oneLine(line), 200)),
  ];
  return IN_ANSWER_TO + [...new Set(pieces)].join(' ');
}

export function requestFactOf({ entry, text, replyBefore }: Prompt): Fact {
  const isAnswer = replyBefore !== undefined && text.length <= LONGEST_ANSWER && !isQuestion(text);
  return {
    kind: 'request',
    text,
    cites: entry,
    detail: isAnswer ? questionFor(text, replyBefore) : undefined,
  };
}

function tally(requests: readonly Fact[], keyOf: (fact: Fact) => string): (fact: Fact) => number {
  const counts = new Map<string, number>();
  for (const fact of requests) addToCount(counts, keyOf(fact), fact.times);
  return (fact) => counts.get(keyOf(fact)) ?? 0;
}

const withoutTimes = ({ text }: Fact): string => oneLine(text).replace(TIME, '#');
const withoutNumbers = (fact: Fact): string =>
  `${fact.branch} ${withoutTimes(fact).replace(NUMBER, '#')}`;

/** Merges prompts that differ only in times and numbers into the latest one, and lists all their numbers. */
function mergeRepeats(prompts: readonly Fact[], latest: Fact): Fact {
  const times = prompts.reduce((sum, fact) => sum + (fact.times ?? 1), 0);
  if (prompts.every(({ text, note }) => oneLine(text) === oneLine(latest.text) && !note))
    return { ...latest, times };
  const numbers = prompts.map((fact) =>
    fact.note
      ? (fact.detail?.replace(NUMBERS, '') ?? '')
      : (withoutTimes(fact).match(NUMBER) ?? []).join(' '),
  );
  const distinct = [...new Set(numbers)];
  const detail = distinct.length > 1 ? NUMBERS + distinct.join(', ') : undefined;
  return { ...latest, times, note: 'with other numbers or times', detail };
}

/** Lists a repeated prompt once, with a count. Automated prompts that differ only in numbers count as repeats. */
function withRepeatsCounted(requests: readonly Fact[]): Fact[] {
  const withOtherNumbers = tally(requests, withoutNumbers);
  const groups = new Map<string, { all: Fact[]; latest: Fact }>();
  for (const fact of requests) {
    const { branch, text, detail } = fact;
    const exactly = `${branch} ${oneLine(text)} ${text.length <= LONGEST_ANSWER ? detail : ''}`;
    const isAutomated =
      withOtherNumbers(fact) > MAX_MANUAL_REPEATS && !detail?.startsWith(IN_ANSWER_TO);
    const key = isAutomated ? withoutNumbers(fact) : exactly;
    const all = groups.get(key)?.all ?? [];
    all.push(fact);
    groups.delete(key);
    groups.set(key, { all, latest: fact });
  }
  return Array.from(groups.values(), ({ all, latest }) => mergeRepeats(all, latest));
}

/** Sets each prompt's priority: highest for lasting rules ("never …"), lowest for routine prompts and ones such as "ok". */
export function rankedRequests(all: readonly Fact[]): Fact[] {
  const requests = withRepeatsCounted(all);
  const alike = tally(requests, (fact) =>
    withoutNumbers(fact).slice(0, `${fact.branch} `.length + OPENING_LENGTH),
  );
  const hasTask = new Set<string | undefined>();
  return requests.map((fact) => {
    const isAck = fact.text.length <= LONGEST_ACK && !fact.detail;
    const isRoutine = alike(fact) >= ROUTINE_REPEATS;
    const priority =
      2 * Number(hasRule(fact.text)) -
      3 * Number(isAck) -
      (isRoutine ? 1 + Math.log2(alike(fact)) : 0);
    if (isAck || (fact.times ?? 1) >= ROUTINE_REPEATS || hasTask.has(fact.branch))
      return { ...fact, priority, isMinor: priority < MINOR };
    hasTask.add(fact.branch);
    return { ...fact, kind: 'task' };
  });
}
