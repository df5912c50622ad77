// Tells a command from a prompt that only starts with the same words.

import { commandIn, isCommand } from '../../kit/commands/commands.js';
import type { Host } from '../../kit/host.js';

function fitsUsage(line: string): boolean {
  try {
    return (
      isCommand(line) && !!commandIn({ event: 'command', transcriptPath: '', line }, NO_PREFIX)
    );
  } catch {
    return false;
  }
}

const NO_PREFIX = { commandPrefix: '' } as Host;

/**
 * The command without its slash, or undefined for a prompt. Without a slash, a mistyped command counts
 * only where no sentence would look like it: it lacks its name, or the mistake is in its options.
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
