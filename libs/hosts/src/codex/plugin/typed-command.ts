// Distinguishes a command from a prompt that merely starts with the same words.

import { fitsUsage, isCommand } from '../../kit/commands/commands.js';

/**
 * Returns the command without its slash, or undefined for an ordinary prompt. Without a slash, a mistyped command
 * counts only if it cannot be a sentence: either its argument is missing, or the mistake is in its options.
 */
export function commandTypedAs(prompt: string): string | undefined {
  const line = prompt.trim();
  if (/^\/(checkpoint|session)(\s|$)/.test(line)) return line.slice(1);
  const beforeOptions = /^\w+ +\w+ +\S+(?= +--)/.exec(line)?.[0];
  const isMeant =
    /^(checkpoint|session)$/.test(line) ||
    (/^\w+ +\w+$/.test(line) && isCommand(line)) ||
    fitsUsage(beforeOptions ?? line) ||
    fitsUsage(line);
  return isMeant ? line : undefined;
}
