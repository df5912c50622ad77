// Distinguishes a command from a prompt that merely starts with the same words.

import { fitsUsage, isCommand } from '../../kit/commands/commands.js';

const MAX_QUERY_WORDS = 4;

/** Any words fit the usage of a search, so it counts as a command only if it has a few, without a sentence's punctuation. */
function isQuery(text: string): boolean {
  const words = text.replace(/"[^"]*"/g, 'phrase').replace(/ --(all|project|skip +\d+)\b/g, '');
  return !/\n|[.?!,:](\s|$)/.test(words) && words.trim().split(/ +/).length <= MAX_QUERY_WORDS;
}

/**
 * Returns the command without its slash, or undefined for an ordinary prompt. Without a slash, a mistyped command
 * counts only if it cannot be a sentence: either its argument is missing, or the mistake is in its options.
 */
export function commandTypedAs(prompt: string): string | undefined {
  const line = prompt.trim();
  if (/^\/(checkpoint|session)(\s|$)/.test(line)) return line.slice(1);
  const query = /^session\s+search(\s.*)/s.exec(line)?.[1];
  if (query !== undefined) return isQuery(query) ? line : undefined;
  const beforeOptions = /^\w+ +\w+ +\S+(?= +--)/.exec(line)?.[0];
  const isMeant =
    /^(checkpoint|session)$/.test(line) ||
    (/^\w+ +\w+$/.test(line) && isCommand(line)) ||
    fitsUsage(beforeOptions ?? line) ||
    fitsUsage(line);
  return isMeant ? line : undefined;
}
