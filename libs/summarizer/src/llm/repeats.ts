// Leaves repeated turns out of the transcript that a model summarises. Scheduled prompts can far outnumber the user's own.

import { textOf } from '#formats';
import type { SourceMessage } from '../summarizer.js';

/** A line that replaces left-out messages in the transcript. */
interface Repeats {
  readonly repeats: string;
}

const TIMES_SHOWN = 2;
const DATE_OR_TIME = /\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?/g;
/** A repeated prompt longer than this is replaced by "the same prompt as e12". For a shorter one that would save nothing. */
const LONG_PROMPT = 200;

const isPrompt = ({ role, parts, isSummary }: SourceMessage): boolean =>
  role !== 'assistant' && !isSummary && parts.every(({ type }) => type === 'text');

const withoutTimes = (messages: readonly SourceMessage[]): string =>
  messages.map(({ parts }) => textOf(parts).replace(DATE_OR_TIME, '')).join('\n');

/** Groups messages into turns: a prompt and everything up to the next prompt. */
function turnsIn(messages: readonly SourceMessage[]): [SourceMessage, ...SourceMessage[]][] {
  const turns: [SourceMessage, ...SourceMessage[]][] = [];
  for (const message of messages) {
    const turn = turns.at(-1);
    if (turn && !isPrompt(message)) turn.push(message);
    else turns.push([message]);
  }
  return turns;
}

/**
 * Replaces turns that repeat an earlier one, apart from dates and times, with a count. A repeated long prompt is
 * replaced by a reference. The last turn is always kept, because it shows how the branch ended.
 */
export function withoutRepeatedTurns(
  messages: readonly SourceMessage[],
): (SourceMessage | Repeats)[] {
  const kept: (SourceMessage | Repeats)[] = [];
  const timesSeen = new Map<string, number>();
  const firstWithPrompt = new Map<string, string>();
  const turns = turnsIn(messages);
  let skipped = 0;
  for (const turn of turns) {
    const key = withoutTimes(turn);
    const times = (timesSeen.get(key) ?? 0) + 1;
    timesSeen.set(key, times);
    if (times > TIMES_SHOWN && turn !== turns.at(-1)) {
      skipped++;
      continue;
    }
    if (skipped > 0)
      kept.push({ repeats: `(turns left out, as they repeat earlier ones: ${skipped})` });
    skipped = 0;

    const [prompt, ...rest] = turn;
    const text = isPrompt(prompt) ? withoutTimes([prompt]) : '';
    const first = firstWithPrompt.get(text);
    if (first === undefined && text.length > LONG_PROMPT) firstWithPrompt.set(text, prompt.entry);
    kept.push(first ? { repeats: `[${prompt.entry}] the same prompt as ${first}` } : prompt);
    for (const message of rest) kept.push(message);
  }
  return kept;
}
