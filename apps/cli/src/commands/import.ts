import { parse } from 'node:path';
import { Option, type Command } from 'commander';
import { AnabranchError, type Format, type Imported } from '#client';
import { FORMATS } from '#formats';
import { consequenceLines } from '../consequences.js';
import { exitCodeOf, usageError } from '../failure.js';
import { ImportProgress } from '../import-progress.js';
import { invoke, type Invocation } from '../invocation.js';
import { targetIn, wholeNumber, withWriteOptions, type WriteOptions } from '../options.js';
import { printLines, warn } from '../output.js';
import { renderImport } from '../render/imports.js';
import { colors, counted, plain, shellWord } from '../render/text.js';
import { StatusLine } from '../status-line.js';
import { isFolder, keyInBundle, transcriptsIn, withSnapshot } from '../transcript-files.js';

interface ImportOptions extends WriteOptions {
  readonly format?: Format | 'anabranch';
  readonly run?: number;
  readonly effects?: 'keep' | 'cancel';
}

/** A smaller file is in before a word about it could be read. */
const SHOWS_PROGRESS_FROM = 8 * 2 ** 20;

/** `keyFor` is given the key that the file itself names, if it is a bundle. */
function importFile(
  run: Invocation,
  path: string,
  keyFor: (own: string | undefined) => string,
  options: ImportOptions,
): Promise<{ key: string; answer: Imported }> {
  return withSnapshot(path, async (file) => {
    const key = keyFor(await keyInBundle(file));
    const session = run.client.session(key);
    const progress = new ImportProgress(file);
    const status = new StatusLine(run.settings.json ?? false);
    const done = new AbortController();
    const shown =
      file.size >= SHOWS_PROGRESS_FROM &&
      progress.show(status, session, done.signal).catch(() => undefined);
    try {
      const { format, effects } = options;
      const query = { ...targetIn(options), format, effects, run: options.run };
      return { key, answer: await session.import(() => progress.read(), query) };
    } finally {
      done.abort();
      await shown;
      status.clear();
    }
  });
}

async function importOne(run: Invocation, path: string, options: ImportOptions): Promise<void> {
  const nameOfFile = (): string => {
    if (path === '-') throw usageError('Give --session KEY when importing from standard input.');
    return parse(path).name + (options.run === undefined ? '' : `:${options.run}`);
  };
  const keyFor = (own?: string): string => run.settings.session ?? own ?? nameOfFile();
  const { key, answer } = await importFile(run, path, keyFor, options);
  const active = await run.client
    .session(key)
    .get()
    .then(
      ({ activeBranch }) => activeBranch,
      () => answer.branch,
    );
  await run.current.set(key);
  run.printWith(answer, { session: key }, [
    ...renderImport(key, answer),
    ...(await consequenceLines(run, run.client.session(key), answer)),
    colors.dim('This is now the current session. Try: anabranch graph'),
    ...(answer.branch === active
      ? []
      : [`To work on that branch: anabranch session switch ${shellWord(answer.branch)}`]),
  ]);
}

/** A file that is refused does not stop the others. One that is no transcript is no failure. */
async function importFolder(
  run: Invocation,
  folder: string,
  options: ImportOptions,
): Promise<void> {
  const { session: prefix, json } = run.settings;
  if (prefix === '')
    throw usageError('--session is empty. Give a prefix for the keys, or leave it out.');
  const items: (Imported & { file: string; session: string })[] = [];
  const skipped: { file: string; code: string; detail: string }[] = [];
  for (const { path, key: name } of await transcriptsIn(folder)) {
    const keyFor = (own = name): string => (prefix === undefined ? own : `${prefix}:${own}`);
    try {
      const { key, answer } = await importFile(run, path, keyFor, options);
      items.push({ file: path, session: key, ...answer });
      if (!json) printLines(renderImport(key, answer));
    } catch (error) {
      if (
        !(error instanceof AnabranchError) ||
        /unavailable|unknown|unauthenticated|rate/.test(error.code)
      )
        throw error;
      const isOther = error.facts.notATranscript === true;
      skipped.push({ file: path, code: error.code, detail: error.message });
      if (!isOther) process.exitCode = exitCodeOf(error.code);
      if (!json)
        warn(plain(`Skipped ${path}: ${isOther ? 'it is not a transcript.' : error.message}`));
    }
  }
  const last = items.at(-1);
  if (!last) throw usageError(`${folder} holds no transcript that could be imported.`);
  await run.current.set(last.session);
  const total = `Imported ${counted(items.length, 'file')}, and skipped ${skipped.length}.`;
  const current = `The newest, ${plain(last.session)}, is now the current session.`;
  printLines([json ? JSON.stringify({ items, skipped }) : `${total} ${current}`]);
}

export function addImportCommand(program: Command): void {
  withWriteOptions(program.command('import'))
    .summary('import a transcript, or a folder of them')
    .description(
      'import a log of Claude Code, Codex, pi or OpenClaw, a list of messages, a request body, or a bundle',
    )
    .argument(
      '<path>',
      "a file, a folder, or - for standard input; without --session, the key is a file's name, or a bundle's own",
    )
    .addOption(
      new Option('--format <name>', 'detected if absent').choices([...FORMATS, 'anabranch']),
    )
    .addOption(
      new Option(
        '--effects <keep|cancel>',
        "what becomes of a bundle's unclaimed effects; keep if absent",
      ).choices(['keep', 'cancel']),
    )
    .option('--run <n>', 'which run of a file that holds several, from 0', wholeNumber)
    .action(async (path: string, options: ImportOptions, command: Command) => {
      const work = (await isFolder(path)) ? importFolder : importOne;
      await invoke(command, (run) => work(run, path, options));
    });
}
