// What the user and the model said themselves, as against what a tool wrote in their names.

import { wordsIn, type Part } from '#formats';
import type { SourceMessage } from './summarizer.js';

export interface Quote {
  readonly entry: string;
  readonly text: string;
}

const TOOLS_OWN_TAG =
  /^<(system-reminder|ide_\w+|task-notification|environment_context|user_instructions|turn_aborted)>/;
const TOOLS_OWN_TEXT = /^(?:# AGENTS\.md instructions|\[Request interrupted by user)/;
const COMMAND_NAME = /<command-name>([^<]*)</;
const COMMAND_ARGUMENTS = '<command-args>';
/** Among so many prompts, one as short as "ok" or "continue" only takes the place of a better one. */
const MANY_PROMPTS = 8;
const LONGEST_NOD = 12;

const textsOf = ({ parts }: SourceMessage): string[] => wordsIn(parts).map((words) => words.trim());

function ownWords(text: string): string {
  let rest = text;
  for (let tag; (tag = TOOLS_OWN_TAG.exec(rest)?.[1]) !== undefined;) {
    const end = rest.indexOf(`</${tag}>`);
    // A background task's notice goes on after its tag.
    if (end === -1 || tag === 'task-notification') return '';
    rest = rest.slice(end + `</${tag}>`.length).trimStart();
  }
  return TOOLS_OWN_TEXT.test(rest) ? '' : rest;
}

/** A slash command as it was typed. */
function commandIn(message: SourceMessage): string | undefined {
  const text = textsOf(message).join('\n');
  const name = COMMAND_NAME.exec(text)?.[1];
  const typed = text.split(COMMAND_ARGUMENTS)[1]?.split('</command-args>')[0] ?? '';
  return name && `${name} ${typed}`.trim();
}

/** Whether a part of an earlier summary is a prompt that its tool kept word for word. */
export const isKeptPrompt = (part: Part): boolean =>
  part.type === 'text' && part.said === part.text;

/** The prompts that a summary kept, without those that are quoted already. */
function keptPromptsIn({ entry, parts }: SourceMessage, known: ReadonlySet<string>): Quote[] {
  return wordsIn(parts.filter(isKeptPrompt))
    .map((words) => ({ entry, text: ownWords(words.trim()) }))
    .filter(({ text }) => text !== '' && !known.has(text));
}

export function promptsIn(messages: readonly SourceMessage[]): Quote[] {
  const prompts: Quote[] = [];
  // A slash command is a task only if the model answers it.
  let command: Quote | undefined;
  const known = new Set<string>();
  const add = (prompt: Quote): void => {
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
    const text = role === 'user' ? textsOf(message).map(ownWords).join('\n').trim() : '';
    if (text !== '') add({ entry, text });
    else if (command && role === 'assistant') add(command);
    command = undefined;
  }
  if (prompts.length <= MANY_PROMPTS) return prompts;
  return prompts.filter(({ text }, at) => at === 0 || text.length > LONGEST_NOD);
}

/** A reply that was cut off concludes nothing. */
export const repliesIn = (messages: readonly SourceMessage[]): Quote[] =>
  messages
    .filter((one) => one.role === 'assistant' && !one.isSummary && !one.isInjected && !one.aborted)
    .map((message) => ({ entry: message.entry, text: textsOf(message).join('\n').trim() }))
    .filter(({ text }) => text !== '');
