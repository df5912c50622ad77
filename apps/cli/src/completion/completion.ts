import { Argument, Option, type Command } from 'commander';
import { plain } from '#terminal';
import { printLines } from '../output.js';
import { namesAt } from './names.js';
import { positionAfter, type Position } from './position.js';
import { SCRIPTS, type Shell } from './scripts.js';
import { quotedForBash, unquoted, wordsOf } from './words.js';

interface TypedLine {
  readonly line: string;
  readonly replacing?: string;
}

interface Candidate {
  readonly value: string;
  readonly description: string;
}

async function candidatesAt(at: Position, typed: string, self: Command): Promise<Candidate[]> {
  const { command, expects } = at;
  const help = command.createHelp();
  if (typed.startsWith('-') && !(expects instanceof Option)) {
    const options = new Set([...help.visibleOptions(command), ...at.options]);
    return [...options].flatMap(({ long, hidden, description }) =>
      long && !hidden ? { value: long, description } : [],
    );
  }
  if (expects?.argChoices) return expects.argChoices.map((value) => ({ value, description: '' }));
  if (expects) return namesAt(at, typed, self);
  return help
    .visibleCommands(command)
    .map((inner) => ({ value: inner.name(), description: help.subcommandDescription(inner) }));
}

/** Returns the completions of the line's last word, formatted for the shell's completion script. */
async function complete(
  program: Command,
  self: Command,
  shell: Shell,
  { line, replacing = '' }: TypedLine,
): Promise<string[]> {
  const { earlier, current } = wordsOf(line);
  const words = earlier.slice(1).map(unquoted);
  const word = unquoted(current);
  const [flag = ''] = /^--[^=]+=/.exec(word) ?? [];
  const position = positionAfter(program, flag ? [...words, flag] : words);
  const candidates = (await candidatesAt(position, word.slice(flag.length), self))
    .map(({ value, description }) => ({ value: flag + value, description }))
    .filter(({ value }) => value.startsWith(word) && value === plain(value));

  // Bash replaces only what follows the word's last ":", "=" or opening quote. `kept` is the part before that.
  const kept = current.slice(0, current.length - replacing.length);
  const keptLength = unquoted(kept).length;
  return candidates.map(({ value, description }) => {
    if (shell === 'bash') return quotedForBash(value.slice(keptLength), kept);
    if (shell === 'fish') return `${value}\t${description}`;
    return value.replace(/[\\:]/g, '\\$&') + (description && `:${description}`);
  });
}

export function addCompletionCommand(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands, options and names in a shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .addOption(new Option('--line <text>', 'print the candidates for this line').hideHelp())
    .addOption(new Option('--replacing <text>', 'the end of it that bash replaces').hideHelp())
    .addHelpText(
      'after',
      `
Add one line to your shell's start-up file:
  ~/.bashrc                   eval "$(anabranch completion bash)"
  ~/.zshrc, after compinit    eval "$(anabranch completion zsh)"
  ~/.config/fish/config.fish  anabranch completion fish | source`,
    )
    .action(async (shell: Shell, options: Partial<TypedLine>, self: Command) => {
      const { line, replacing } = options;
      const script = SCRIPTS[shell];
      if (line !== undefined) printLines(await complete(program, self, shell, { line, replacing }));
      else printLines([program.opts().json ? JSON.stringify({ shell, script }) : script]);
    });
}
