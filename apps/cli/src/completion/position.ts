import type { Argument, Command, Option } from 'commander';
import { hiddenEngineOptions } from '../engine-options.js';

/** The result of parsing the words that have been typed so far. */
export interface Position {
  readonly command: Command;
  /** The options of the command and of its parents, including hidden ones. */
  readonly options: readonly Option[];
  /** The option values that have been typed so far. */
  readonly values: ReadonlyMap<Option, string>;
  /** The option or argument that the next word would be a value for. */
  readonly expects: Option | Argument | undefined;
}

const optionsOf = (command: Command | null): Option[] =>
  command
    ? [...command.options, ...hiddenEngineOptions(command), ...optionsOf(command.parent)]
    : [];

export function positionAfter(program: Command, words: readonly string[]): Position {
  let command = program;
  let awaited: Option | undefined;
  let operands = 0;
  const values = new Map<Option, string>();
  for (const word of words) {
    if (awaited) {
      values.set(awaited, word);
      awaited = undefined;
    } else if (/^-./.test(word)) {
      const [, flag, value] = /^(--[^=]*|-.)=?(.+)?$/s.exec(word) ?? [];
      const option = optionsOf(command).find(({ short, long }) => flag === short || flag === long);
      if (option && value !== undefined) values.set(option, value);
      else if (option?.required) awaited = option;
    } else if (word !== 'help' || command.commands.length === 0) {
      const inner = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
      if (inner) command = inner;
      else operands++;
    }
  }
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[operands] ?? (last?.variadic ? last : undefined);
  return { command, options: optionsOf(command), values, expects: awaited ?? argument };
}
