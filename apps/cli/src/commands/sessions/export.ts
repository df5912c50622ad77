import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { lstat, mkdir, open, rename, rm, stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { isatty } from 'node:tty';
import { Option, type Command } from 'commander';
import { AnabranchError, type ExportOptions, type Session } from '#client';
import { findCodec, type ResumeAdvice } from '#formats';
import { checkNotOwnDatabase, fileError, plain, shellWord } from '#terminal';
import { invokeOnSession, type Invocation } from '../../invocation.js';
import { formatOption, refIn, withRef, type RefOptions } from '../../options.js';
import { escapedFile, exitWhenOutputCloses, printLines } from '../../output.js';

type Options = ExportOptions & RefOptions & { readonly out?: string };
type ExportedFile = Awaited<ReturnType<Session['exportFile']>>;

const EXTENSIONS = new Map([
  ['markdown', 'md'],
  ['anabranch', 'anabranch.jsonl'],
]);

async function meansFolder(out: string, isForTool: boolean): Promise<boolean> {
  const found = await stat(out).catch(() => undefined);
  return found?.isDirectory() ?? (/[/\\]$/.test(out) || (isForTool && !extname(out)));
}

const isDocument = ({ type }: ExportedFile): boolean => type.startsWith('application/json');

function nameFor({ key }: Session, format: string, exported: ExportedFile): string {
  const extension = EXTENSIONS.get(format) ?? (isDocument(exported) ? 'json' : 'jsonl');
  return `${key.replace(/^\.|[^\w.-]/g, '_').slice(0, 200)}.${extension}`;
}

/** Writes to a path that is new or is no regular file. It may be a terminal, such as `/dev/stdout`. */
async function writeThrough(file: string, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const handle = await open(file, 'w');
  await pipeline(isatty(handle.fd) ? escapedFile(bytes) : bytes, handle.createWriteStream());
}

/** Replaces a file through a temporary one, so that a failed export does not destroy the previous backup. */
async function overwrite(file: string, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const found = await lstat(file).catch(() => undefined);
  if (!found?.isFile()) return writeThrough(file, bytes);
  const draft = `${file}.${randomUUID()}.part`;
  try {
    await pipeline(bytes, createWriteStream(draft, { mode: found.mode }));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

async function save(
  run: Invocation,
  session: Session,
  exported: ExportedFile,
  { out, ...options }: Options & { out: string },
): Promise<void> {
  const bytes = withFinalNewline(exported);
  const format = options.format ?? (await session.get()).format;
  const resuming = isDocument(exported) ? undefined : findCodec(format)?.log?.resuming;
  const isFolder = await meansFolder(out, resuming?.fileName !== undefined);
  const file = isFolder
    ? join(out, resuming?.fileName?.() ?? nameFor(session, format, exported))
    : out;
  let advice: ResumeAdvice | undefined;
  try {
    await checkNotOwnDatabase(file);
    if (isFolder) await mkdir(out, { recursive: true });
    // Never overwrite a file whose name the user did not choose: it may be the one that was imported.
    await (isFolder
      ? pipeline(bytes, createWriteStream(file, { flags: 'wx' }))
      : overwrite(file, bytes));
    advice = await resuming?.prepare(file, isFolder);
  } catch (error) {
    throw error instanceof AnabranchError ? error : fileError('write', file, error);
  }
  const note = advice?.note;
  const command = advice?.command?.map(shellWord).join(' ');
  const lines = [
    `Wrote ${plain(file)}.`,
    note && plain(note),
    command && `To go on from there: ${command}`,
  ];
  printLines(
    run.settings.json
      ? [JSON.stringify({ file, command, note })]
      : lines.filter((line) => line !== undefined),
  );
}

/** Adds a final line feed to a JSON document. Line-based formats keep the ending that they were imported with. */
async function* withFinalNewline(file: ExportedFile): AsyncGenerator<Uint8Array> {
  yield* file.bytes;
  if (isDocument(file)) yield Buffer.from('\n');
}

export function addExportCommand(program: Command): void {
  withRef(program.command('export'))
    .description(
      'write a path as it came in, or converted; with --format anabranch, the whole session',
    )
    .addOption(formatOption('if absent, the one that came in', 'markdown', 'anabranch'))
    .addOption(
      new Option('--as <shape>', 'an array, a request body with the state, or JSON Lines').choices([
        'messages',
        'request',
        'lines',
      ]),
    )
    .option('--full', 'what was compacted, in place of its summary')
    .option('-o, --out <path>', 'a file or a folder; if absent, standard output')
    .action((ref: string | undefined, options: Options, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        const { format, as, full, out } = options;
        const exported = await session.exportFile({ ref: refIn(ref, options), format, as, full });
        if (out !== undefined) return save(run, session, exported, { ...options, out });
        const bytes = withFinalNewline(exported);
        exitWhenOutputCloses();
        const { stdout } = process;
        await pipeline(stdout.isTTY ? escapedFile(bytes) : bytes, stdout, { end: false });
      }),
    );
}
