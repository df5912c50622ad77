import { writeFile } from 'node:fs/promises';
import { parse } from 'node:path';
import { Option, type Command } from 'commander';
import { usageError } from '../failure.js';
import { fileError, readInput } from '../input.js';
import { invoke, printLines } from '../invocation.js';
import {
  formatOption,
  refIn,
  targetIn,
  wholeNumber,
  withRef,
  withWriteOptions,
  type FormatOption,
  type RefOptions,
  type WriteOptions,
} from '../options.js';
import { colors, counted, plain } from '../render/text.js';

interface ImportOptions extends WriteOptions, FormatOption {
  readonly run?: number;
}

interface ExportOptions extends RefOptions, FormatOption {
  readonly as?: 'messages' | 'request';
  readonly full?: true;
  readonly out?: string;
}

function keyFor(file: string, run: number | undefined): string {
  if (file === '-') throw usageError('Give --session KEY when importing from standard input.');
  return parse(file).name + (run === undefined ? '' : `:${run}`);
}

export function addTranscriptCommands(program: Command): void {
  withWriteOptions(program.command('import'))
    .summary('import a transcript')
    .description('import a JSON array of messages, or a request body that holds one')
    .argument(
      '<file>',
      'or - for standard input; its name is the session key unless --session is given',
    )
    .addOption(formatOption('detected if absent'))
    .option('--run <n>', 'which run of a file that holds several, from 0', wholeNumber)
    .action(async (file: string, options: ImportOptions, command: Command) => {
      const bytes = await readInput(file);
      await invoke(command, async (run) => {
        const key = run.settings.session ?? keyFor(file, options.run);
        const answer = await run.client
          .session(key)
          .import(bytes, { ...targetIn(options), format: options.format, run: options.run });
        await run.current.set(key);
        run.print(answer, ({ format, branch, head, report }) => {
          const held = report.messages - report.added;
          return [
            `Imported ${counted(report.added, 'message')} (${format}) into session ${colors.bold(plain(key))}: ${plain(branch)} is at ${head}.`,
            held > 0 && `It held the first ${counted(held, 'message')} already.`,
            report.forked &&
              `The file differs from what the session held, so it went to the new branch ${plain(branch)}.`,
            report.stateChanged && "The request's other fields are the branch's state.",
            report.ignoredFields.length > 0 &&
              `Not stored: ${plain(report.ignoredFields.join(', '))}.`,
            colors.dim('This is now the current session. Try: anabranch graph'),
          ].filter((line) => line !== false);
        });
      });
    });

  withRef(program.command('export'))
    .description("write a path's messages as JSON, exactly as they came in")
    .addOption(formatOption('refuse unless the messages are in this format'))
    .addOption(
      new Option('--as <shape>', 'an array, or a request body with the state').choices([
        'messages',
        'request',
      ]),
    )
    .option('--full', 'what was compacted, in place of its summary')
    .option('-o, --out <file>', 'if absent, standard output')
    .action((ref: string | undefined, options: ExportOptions, command: Command) =>
      invoke(command, async (run) => {
        const { format, as, full, out } = options;
        const text = await (
          await run.session()
        ).export({ ref: refIn(ref, options), format, as, full });
        if (out === undefined) {
          printLines([text]);
          return;
        }
        await writeFile(out, `${text}\n`).catch((error: unknown) => {
          throw fileError('write', out, error);
        });
        printLines([run.settings.json ? JSON.stringify({ file: out }) : `Wrote ${plain(out)}.`]);
      }),
    );
}
