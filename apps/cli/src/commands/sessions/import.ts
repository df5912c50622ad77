import { Option, type Command } from 'commander';
import { isFolder } from '../../import/folders.js';
import { Importer, type ImportOptions } from '../../import/importer.js';
import { invoke } from '../../invocation.js';
import { formatOption, wholeNumber, withWriteOptions } from '../../options.js';

export function addImportCommand(program: Command): void {
  withWriteOptions(program.command('import'))
    .summary('import a transcript, or a folder of them')
    .description(
      "import an agent's log or database, a chat export, a file of runs, a list of messages, a request body, or a bundle",
    )
    .argument(
      '<path>',
      "a file, a folder, or - for standard input; without --session, the key is a file's name, or a bundle's own",
    )
    .addOption(formatOption('detected if absent', 'anabranch'))
    .addOption(
      new Option(
        '--effects <hold|keep|cancel>',
        "what becomes of a bundle's unclaimed effects; hold if absent, and only keep lets workers claim them here",
      ).choices(['hold', 'keep', 'cancel']),
    )
    .option(
      '--run <n>',
      'which run of a file that holds several, from 0; if absent, all of them',
      wholeNumber,
    )
    .action(async (path: string, options: ImportOptions, command: Command) => {
      const method = (await isFolder(path)) ? 'importFolder' : 'importFile';
      await invoke(command, (run) => new Importer(run, options)[method](path));
    });
}
