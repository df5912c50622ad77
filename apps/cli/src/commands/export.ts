import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { lstat, mkdir, rename, rm, stat } from 'node:fs/promises';
import { extname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { AnabranchError, type ExportOptions, type Session } from '#client';
import { asMainConversation, conversationIn, FORMATS, isLog } from '#formats';
import { fileError } from '../input.js';
import { invoke, type Invocation } from '../invocation.js';
import { refIn, withRef, type RefOptions } from '../options.js';
import { endWithOutput, printLines } from '../output.js';
import { plain, shellWord } from '../render/text.js';

type Options = ExportOptions & RefOptions & { readonly out?: string };

const EXTENSIONS = new Map([
  ['markdown', 'md'],
  ['anabranch', 'anabranch.jsonl'],
]);

async function meansFolder(out: string, format: string): Promise<boolean> {
  const found = await stat(out).catch(() => undefined);
  return (
    found?.isDirectory() ?? (/[/\\]$/.test(out) || (format === 'claude-code' && !extname(out)))
  );
}

/** Claude Code names its logs by UUIDs, and a new one leaves the original alone. */
function nameFor({ key }: Session, format: string, shape: Options['as']): string {
  const isLines = (shape ?? (isLog(format) ? 'lines' : 'messages')) === 'lines';
  const extension = EXTENSIONS.get(format) ?? (isLines ? 'jsonl' : 'json');
  const name =
    format === 'claude-code' ? randomUUID() : key.replace(/^\.|[^\w.-]/g, '_').slice(0, 200);
  return `${name}.${extension}`;
}

interface Resuming {
  readonly command?: string;
  readonly note?: string;
}

/** A file that the user named stays as it came in. */
async function prepareToResume(file: string, mayRewrite: boolean): Promise<Resuming> {
  if (extname(file) !== '.jsonl')
    return { note: 'Claude Code resumes only a file whose name ends in .jsonl.' };
  const conversation = await conversationIn(createReadStream(file));
  if (!conversation) return { note: 'It has no messages, so Claude Code cannot resume it.' };
  // Without the fork, Claude Code appends to the file beside this one that is named after the lines'
  // `sessionId`, which may be the original.
  const command = `claude --resume ${shellWord(resolve(file))} --fork-session`;
  if (conversation === 'main') return { command };
  if (!mayRewrite)
    return { note: "It is a sub-agent's log. To resume it in Claude Code, give --out a folder." };
  const draft = `${file}.part`;
  await pipeline(asMainConversation(createReadStream(file)), createWriteStream(draft));
  await rename(draft, file);
  return {
    command,
    note: "Claude Code does not resume a sub-agent's log, so its lines have isSidechain set to false.",
  };
}

/** An export that breaks off must not cost the one before it, which may be the only backup. */
async function overwrite(file: string, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const found = await lstat(file).catch(() => undefined);
  if (!found?.isFile()) return pipeline(bytes, createWriteStream(file));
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
  bytes: AsyncIterable<Uint8Array>,
  { out, ...options }: Options & { out: string },
): Promise<void> {
  const format = options.format ?? (await session.get()).format;
  const isFolder = await meansFolder(out, format);
  const file = isFolder ? join(out, nameFor(session, format, options.as)) : out;
  const resumes = format === 'claude-code' && (options.as ?? 'lines') === 'lines';
  let resuming: Resuming = {};
  try {
    if (isFolder) await mkdir(out, { recursive: true });
    // A name that the user did not choose must not cost a file, such as the one that was imported.
    await (isFolder
      ? pipeline(bytes, createWriteStream(file, { flags: 'wx' }))
      : overwrite(file, bytes));
    if (resumes) resuming = await prepareToResume(file, isFolder);
  } catch (error) {
    throw error instanceof AnabranchError ? error : fileError('write', file, error);
  }
  const { command, note } = resuming;
  const lines = [`Wrote ${plain(file)}.`, note, command && `To go on from there: ${command}`];
  printLines(
    run.settings.json
      ? [JSON.stringify({ file, command, note })]
      : lines.filter((line) => line !== undefined),
  );
}

/** A JSON document gets a final line feed. Lines end as they did when they came in. */
async function* ended(
  file: Awaited<ReturnType<Session['exportFile']>>,
): AsyncGenerator<Uint8Array> {
  yield* file.bytes;
  if (file.type.startsWith('application/json')) yield Buffer.from('\n');
}

export function addExportCommand(program: Command): void {
  withRef(program.command('export'))
    .description(
      'write a path as it came in, or converted; with --format anabranch, the whole session',
    )
    .addOption(
      new Option('--format <name>', 'if absent, the one that came in').choices([
        ...FORMATS,
        'markdown',
        'anabranch',
      ]),
    )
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
      invoke(command, async (run) => {
        const { format, as, full, out } = options;
        const session = await run.session();
        const bytes = ended(
          await session.exportFile({ ref: refIn(ref, options), format, as, full }),
        );
        if (out !== undefined) return save(run, session, bytes, { ...options, out });
        endWithOutput();
        if (process.stdout.isTTY)
          printLines((await text(bytes)).trimEnd().split(/\r?\n/).map(plain));
        else await pipeline(bytes, process.stdout, { end: false });
      }),
    );
}
