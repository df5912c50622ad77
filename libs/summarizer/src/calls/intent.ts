import type { CallPart, Fields } from '#formats';
import { commandOf, editorVerbOf, fieldsOf, wordsOfName } from './arguments.js';
import { commandsIn, type Command } from './shell/commands.js';
import { effectOf, mainEffect } from './shell/effects.js';
import { kindOfTool, type StepKind } from './tool-kinds.js';

/** What a tool call is meant to do, judged from its name and arguments alone. */
export interface Intent {
  readonly kind: StepKind;
  readonly fields: Fields;
  /** The words of the tool's name or, for a file-editing tool, of its subcommand, such as `view`. */
  readonly words: readonly string[];
  /** The command line of a shell call. Empty for any other tool. */
  readonly script: string;
  readonly commands: readonly Command[];
}

const WAITS = /^(?:sleep|wait)$/;

export function intentOf(call: CallPart): Intent {
  const [fields, script] = [fieldsOf(call), commandOf(call)];
  const commands = commandsIn(script);
  const words = wordsOfName((script === '' ? editorVerbOf(fields) : undefined) ?? call.name);
  const onlyWaits = commands.length > 0 && commands.every(({ program }) => WAITS.test(program));
  const kind =
    script === ''
      ? kindOfTool(words, fields)
      : onlyWaits
        ? 'plan'
        : mainEffect(commands.map(effectOf));
  return { kind, fields, words, script, commands };
}
