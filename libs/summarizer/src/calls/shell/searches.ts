import type { Command } from './commands.js';
import { gitArguments } from './effects.js';

const SEARCHERS = /^(?:[ef]?grep|rg|ag|ack|fd|search_dir|search_file|find_file)$/;
const TAKES_VALUE =
  /^(?:-[ABCmgtTf]|--(?:include|exclude|exclude-dir|glob|type|max-count|context))$/;

const valuesOf = (args: readonly string[], option: RegExp): string[] =>
  args.filter((_, at) => option.test(args[at - 1] ?? ''));

/** Returns the patterns that a command such as `grep` or `find` searches for. */
export function patternsOf(command: Command): string[] {
  const [program = '', ...args] =
    command.program === 'git' ? gitArguments(command.args) : [command.program, ...command.args];
  if (program === 'find') return valuesOf(args, /^-i?name$/);
  // The pattern of `grep -v` is being excluded, not searched for.
  if (!SEARCHERS.test(program) || args.some((arg) => /^(?:-[a-zA-Z]{0,4}v|--files$)/.test(arg)))
    return [];
  const named = valuesOf(args, /^(?:-e|--regexp)$/);
  if (named.length > 0) return named;
  return args
    .filter((arg, at) => !arg.startsWith('-') && !TAKES_VALUE.test(args[at - 1] ?? ''))
    .slice(0, 1);
}
