// Finds what the user and the model wrote themselves, leaving out text that a tool injected in their names.

import { wordsIn, type Part } from '#formats';
import type { SourceMessage } from '../summarizer.js';

interface Quote {
  readonly entry: string;
  readonly text: string;
}

export interface Prompt extends Quote {
  /** The reply that the user had just read. */
  readonly replyBefore?: string;
}

export interface Reply extends Quote {
  /** The number of prompts that came before this reply. */
  readonly prompts: number;
  /** Set when the model stopped after this reply instead of going on with a call. */
  readonly endsTurn: boolean;
  /** Set when neither the user nor the model has written anything after this reply. */
  readonly isLast: boolean;
}

const INJECTED_TAG =
  /^<(system-reminder|ide_\w+|task-notification|environment_context|user_instructions|turn_aborted)>/;
const INJECTED_TEXT = /^(?:# AGENTS\.md instructions|\[Request interrupted by user)/;
const COMMAND_NAME = /<command-name>([^<]*)</;
const COMMAND_ARGUMENTS = '<command-args>';
/** ReAct-style agents start each reply with "Thought:", which is left out of quotes. */
const THOUGHT_LABEL = /^thought:\s*/i;

const textsOf = ({ parts }: SourceMessage): string[] => wordsIn(parts).map((words) => words.trim());

function withoutInjected(text: string): string {
  let rest = text;
  for (let tag; (tag = INJECTED_TAG.exec(rest)?.[1]) !== undefined;) {
    const end = rest.indexOf(`</${tag}>`);
    // Drop the whole text if the tag is unclosed, or if it is Claude Code's task notice, which continues after its tag.
    if (end === -1 || tag === 'task-notification') return '';
    rest = rest.slice(end + `</${tag}>`.length).trimStart();
  }
  return INJECTED_TEXT.test(rest) ? '' : rest;
}

/** Rebuilds a slash command, as the user typed it, from the tags that Claude Code logs. */
function commandIn(message: SourceMessage): string | undefined {
  const text = textsOf(message).join('\n');
  const name = COMMAND_NAME.exec(text)?.[1];
  const typed = text.split(COMMAND_ARGUMENTS)[1]?.split('</command-args>')[0] ?? '';
  return name && `${name} ${typed}`.trim();
}

/** Whether a part of an earlier summary is a user's prompt that the coding tool preserved word for word. */
export const isKeptPrompt = (part: Part): boolean =>
  part.type === 'text' && part.said === part.text;

/** Returns the prompts preserved in a summary, except those in `known`. */
function keptPromptsIn({ entry, parts }: SourceMessage, known: ReadonlySet<string>): Quote[] {
  return wordsIn(parts.filter(isKeptPrompt))
    .map((words) => ({ entry, text: withoutInjected(words.trim()) }))
    .filter(({ text }) => text !== '' && !known.has(text));
}

/** Whether a message is a reply by the model itself. Aborted replies do not count, as they reach no conclusion. */
const isByModel = ({ role, isSummary, isInjected, aborted }: SourceMessage): boolean =>
  role === 'assistant' && !isSummary && !isInjected && !aborted;

const spokenIn = (message: SourceMessage): string =>
  textsOf(message).join('\n').trim().replace(THOUGHT_LABEL, '');

const promptIn = (message: SourceMessage): string =>
  message.role === 'user' && !message.isInjected
    ? textsOf(message).map(withoutInjected).join('\n').trim()
    : '';

/** Returns the user's prompts, each with the reply before it. `before` has the messages that precede `messages`. */
export function promptsIn(
  messages: readonly SourceMessage[],
  before: readonly SourceMessage[] = [],
): Prompt[] {
  const prompts: Prompt[] = [];
  let replyBefore = before.slice(-1).filter(isByModel).map(spokenIn)[0];
  // The latest slash command. It counts as a prompt only if the model replies to it.
  let command: Quote | undefined;
  const known = new Set<string>();
  const add = (prompt: Prompt): void => {
    prompts.push(prompt);
    known.add(prompt.text);
  };
  for (const message of messages) {
    const { entry, role, isSummary, isInjected } = message;
    if (isSummary) {
      for (const prompt of keptPromptsIn(message, known)) add(prompt);
      continue;
    }
    if (isInjected) {
      const text = commandIn(message);
      if (text) command = { entry, text };
      continue;
    }
    const text = promptIn(message);
    if (text !== '') add({ entry, text, replyBefore });
    else if (command && role === 'assistant') add(command);
    command = undefined;
    if (text !== '' || role === 'assistant')
      replyBefore = isByModel(message) ? spokenIn(message) : undefined;
  }
  return prompts;
}

const hasCall = ({ parts }: SourceMessage): boolean =>
  parts.some((part) => part.type === 'call' && !part.needsNoResult);

export function repliesIn(messages: readonly SourceMessage[]): Reply[] {
  const turns = messages.filter(
    (one) => isByModel(one) || (one.role === 'user' && spokenIn(one) !== ''),
  );
  const last = turns.findLast((one) => isByModel(one) || promptIn(one) !== '');
  let prompts = 0;
  return turns.flatMap((message, at) => {
    if (promptIn(message) !== '') prompts++;
    const text = isByModel(message) ? spokenIn(message) : '';
    if (text === '') return [];
    const endsTurn = !hasCall(message) && turns[at + 1]?.role !== 'assistant';
    return { entry: message.entry, text, prompts, endsTurn, isLast: message === last };
  });
}
