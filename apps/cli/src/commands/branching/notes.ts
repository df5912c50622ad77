import type { Command } from 'commander';
import { collect } from '../../options.js';

export function withNoteOptions(command: Command): Command {
  return command
    .option('--task <text>', 'what the work is for')
    .option('--progress <text>', 'what is done; may be repeated', collect)
    .option('--next <text>', 'the exact next action')
    .option('--blocker <text>', 'may be repeated', collect)
    .option('--decision <text>', 'may be repeated', collect)
    .option('--file <path>', 'warn later if it is missing or changed; may be repeated', collect)
    .option('--notes <json>', `any of the notes, such as '{"context":"…"}'`);
}
