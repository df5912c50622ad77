// Finds the files that a shell command reads and changes.

import { posix } from 'node:path';
import { commandsIn, inFolder, operandsOf, SHELLS, type Command } from '../shell/commands.js';
import { editsInPlace, effectOf, gitArguments } from '../shell/effects.js';
import { changed, deleted, unchanged, type FileUse } from './file-use.js';
import { filesInPatch } from './patches.js';
import { filesWrittenBy } from './program-writes.js';

/** The text that earlier calls wrote, by file name. It is needed when a later call runs that script or patch. */
export type WrittenTexts = Pick<Map<string, string>, 'get' | 'set'>;

/** Matches an argument that is clearly a file, because it has a folder and an extension or a well-known extension. */
const FILE_WORD =
  /^(?:[\w@~.-]*(?:\/[\w@.-]+)+\.[a-z]\w{0,7}|[\w.-]+\.(?:[cm]?[jt]sx?|py|rs|go|rb|java|kt|cs|c|h|cpp|php|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|css|html|csv|log))$/;
const INTERPRETERS = /^(?:python[\d.]*|node|tsx|bun|ruby)$/;
/** Matches a word with a glob, variable or substitution, whose value is unknown without running the shell. */
const UNEXPANDED = /[*?$`{]/;
const LONGEST_MATCH = 100;
const SUBSTITUTION = /^[^a-z]{0,200}?s([/|#@,:~!])/;

/** Extracts the text that a `sed` script writes and the text that it replaces. */
function textsOfSed(script: string): { written?: string; replaced?: string } {
  const body = script.replace(/^(?:\/(?:[^/\\\n]|\\.){0,300}\/|[\d$,+ ]){1,20}/, '');
  const unescaped = (text = ''): string =>
    text.replace(/\\([^])/g, (_, next: string) => (next === 'n' ? '\n' : next));
  const [start, delimiter] = SUBSTITUTION.exec(body) ?? [];
  if (!start || !delimiter)
    return /^[aic]/.test(body) ? { written: unescaped(body.slice(1)).replace(/^\n/, '') } : {};
  const [replaced, written] = body
    .slice(start.length)
    .split(new RegExp(String.raw`(?<!\\)[${delimiter}]`), 2);
  // In sed's `s/old/new/`, an `&` in `new` stands for the matched text. `old` is the best guess at that text.
  const inFull = written?.replace(/(?<!\\)&/g, () => replaced?.slice(0, LONGEST_MATCH) ?? '');
  return { written: unescaped(inFull), replaced: unescaped(replaced) };
}

function editedInPlace({ args }: Command): FileUse[] {
  const isScript = (at: number): boolean =>
    /^(?:-[a-zA-Z0]{0,5}[ef]|--expression)$/.test(args[at - 1] ?? '');
  const named = args.filter((_, at) => isScript(at));
  const operands = operandsOf(args.filter((_, at) => !isScript(at)));
  const texts = (named.length > 0 ? named : operands.splice(0, 1)).map(textsOfSed);
  const written = texts.flatMap((text) => text.written ?? []).join('\n');
  const replaced = texts.flatMap((text) => text.replaced ?? []).join('\n');
  return operands.map((path) => changed(path, written, replaced));
}

function copied(args: readonly string[], moves: boolean): FileUse[] {
  const sources = operandsOf(args);
  const target = sources.pop() ?? '';
  const isFolder = sources.length > 1 || /(?:^|\/)\.{0,2}$/.test(target);
  return sources.flatMap((source) => [
    moves ? deleted(source) : { path: source },
    changed(isFolder ? posix.join(target, posix.basename(source)) : target),
  ]);
}

/** Returns the text that a command prints, if that text appears literally in the script. */
function printedBy(
  { program, args, input }: Command,
  piped: string | undefined,
): string | undefined {
  if (program === 'echo' || program === 'printf')
    return args
      .filter((arg) => !/^(?:-[neE]+|%s(?:\\n)?)$/.test(arg))
      .join(' ')
      .replaceAll('\\n', '\n');
  return program === 'cat' || program === 'tee' ? (input ?? piped) : undefined;
}

function changedByProgram(
  command: Command,
  piped: string | undefined,
  texts: WrittenTexts,
  isNested: boolean,
): FileUse[] {
  const isGit = command.program === 'git';
  const [verb = '', ...args] = isGit
    ? gitArguments(command.args)
    : [command.program, ...command.args];
  const operands = operandsOf(args);
  const textOf = (path = ''): string | undefined => texts.get(posix.basename(path));
  const input = command.input ?? piped ?? textOf(command.inputFile);

  if (args.some((arg) => /^--(?:dry-run|check|cached|staged)$/.test(arg))) return [];
  if (editsInPlace(command)) return editedInPlace(command);
  if (/^(?:rm|unlink)$/.test(verb)) return operands.map(deleted);
  if (verb === 'mv' || verb === 'cp') return copied(args, verb === 'mv');
  if (verb === 'touch' || verb === 'tee') return operands.map((path) => changed(path, input));
  if (isGit && /^(?:checkout|restore)$/.test(verb)) {
    const paths = args.includes('--')
      ? args.slice(args.indexOf('--') + 1)
      : operands.filter((arg) => FILE_WORD.test(arg));
    return paths.map((path) => changed(path));
  }
  if (/^(?:patch|apply_?patch)$/.test(verb) || (isGit && verb === 'apply')) {
    const files = filesInPatch(input ?? textOf(operands.at(-1)) ?? operands[0] ?? '');
    const target =
      verb === 'patch' &&
      operands.find((arg) => FILE_WORD.test(arg) && !/\.(?:patch|diff)$/.test(arg));
    return target ? [changed(target, files[0]?.written, files[0]?.replaced)] : files;
  }
  if (INTERPRETERS.test(verb)) {
    const flag = args.findIndex((arg) => /^(?:-[ce]|--eval)$/.test(arg));
    const program = flag === -1 ? (input ?? textOf(operands[0])) : args[flag + 1];
    return filesWrittenBy(program ?? '', input === undefined ? operands.slice(1) : operands);
  }
  const script = SHELLS.test(verb)
    ? textOf(operands[0])
    : command.path.includes('/') && textOf(verb);
  if (!script || isNested) return [];
  if (!SHELLS.test(verb) && /^#!.*(?:python|node|ruby)/.test(script))
    return filesWrittenBy(script, operands);
  return usesOf(commandsIn(script), texts, true).flatMap(({ redirected, changes }) => [
    ...redirected,
    ...changes,
  ]);
}

interface Uses {
  readonly command: Command;
  /** Files that only appear among the arguments. */
  readonly named: FileUse[];
  /** Targets of output redirections. The shell writes them even if the program then fails. */
  readonly redirected: FileUse[];
  readonly changes: FileUse[];
}

function usesOf(commands: readonly Command[], texts: WrittenTexts, isNested = false): Uses[] {
  let printed: string | undefined;
  return commands.map((command) => {
    const piped = command.after === '|' ? printed : undefined;
    printed = printedBy(command, piped);
    const resolved = (uses: readonly FileUse[]): FileUse[] =>
      uses
        .filter(({ path }) => path !== '' && !UNEXPANDED.test(path))
        .map((use) => ({ ...use, path: inFolder(command.folder, use.path) }));
    const redirected = resolved(command.outputs.map((path) => changed(path, printed)));
    const changes = resolved(changedByProgram(command, piped, texts, isNested));
    for (const { path, written } of command.program === 'tee' ? changes : redirected)
      if (written) texts.set(posix.basename(path), written);
    const words = command.args.filter(
      (arg) => arg.length <= 300 && FILE_WORD.test(arg) && !arg.startsWith('s/'),
    );
    return { command, redirected, changes, named: resolved(words.map((path) => ({ path }))) };
  });
}

/** Returns the names of the programs and scripts that an output's error messages point to. */
function blamedIn(output: string): Set<string> {
  const blame =
    /^(?:(\w+): |\s{0,8}File "([^"\n]{1,300})", line|(\[(?:eval|stdin)\]):\d|.{0,40}\b(hunks?) .{0,20}FAILED)/gim;
  return new Set(
    Array.from(output.matchAll(blame), ([, program, file, inline, hunk]) => {
      if (hunk) return 'patch';
      return inline || file?.startsWith('<') ? 'inline' : (program ?? posix.basename(file ?? ''));
    }),
  );
}

function isBlamed({ program, args }: Command, blamed: ReadonlySet<string>): boolean {
  if (program === 'git') return blamed.has('error') || blamed.has('fatal');
  if (!INTERPRETERS.test(program)) return blamed.has(program);
  const script = operandsOf(args).find((arg) => /^\S+\.\w+$/.test(arg));
  return blamed.has(script === undefined ? 'inline' : posix.basename(script));
}

const NOT_WRITTEN =
  /^\S{0,40}sh: (?:(?:line )?\d+: )?(?:cannot create )?([^:\n]{1,300}): (?:No such|Permission|Is a dir|Read-only|Directory non)/gm;
const NOT_REMOVED = /^rm: (?:cannot remove )?['‘]?([^:\n'’]{1,300})['’]?: (?!No such)/gm;

/** The names of the files that an output says could not be written or removed. */
const unwritableIn = (output: string): Set<string> =>
  new Set(
    [...output.matchAll(NOT_WRITTEN), ...output.matchAll(NOT_REMOVED)].map(([, path = '']) =>
      posix.basename(path),
    ),
  );

interface ShellFiles {
  readonly files: FileUse[];
  /** The interpreter commands, such as `python -c`, whose program writes files. */
  readonly editing: ReadonlySet<Command>;
}

/** Returns the files that shell commands use. `failure` is their output if they failed; earlier changes still count. */
export function filesOfShell(
  commands: readonly Command[],
  texts: WrittenTexts,
  failure?: string,
): ShellFiles {
  const all = usesOf(commands, texts);
  const [blamed, unwritable] = [blamedIn(failure ?? ''), unwritableIn(failure ?? '')];
  const isUnwritable = ({ path }: FileUse): boolean => unwritable.has(posix.basename(path));
  // Tracks whether an earlier command may have failed, and whether `&&` therefore skipped the current pipeline.
  let [mayHaveFailed, isSkipped] = [false, false];
  const files = all.flatMap(({ command, named, redirected, changes }, at) => {
    if (failure === undefined) return [...named, ...redirected, ...changes];
    if (command.after !== '|') mayHaveFailed = isSkipped = command.after === '&&' && mayHaveFailed;
    const hasRun = !isSkipped && !redirected.some(isUnwritable);
    const hasWorked = hasRun && at < all.length - 1 && !isBlamed(command, blamed);
    mayHaveFailed ||=
      !hasWorked || (changes.length === 0 && !/^(?:read|edit)$/.test(effectOf(command)));
    // `rm` removes its other files even if one is missing.
    const tookPlace = (use: FileUse): boolean =>
      command.program === 'rm' ? hasRun && !isUnwritable(use) : hasWorked;
    return [
      ...named,
      ...(hasRun ? redirected : redirected.map(unchanged)),
      ...changes.map((use) => (tookPlace(use) ? use : unchanged(use))),
    ];
  });
  const editing = all.filter(
    ({ command, changes }) => changes.length > 0 && INTERPRETERS.test(command.program),
  );
  return { files, editing: new Set(editing.map(({ command }) => command)) };
}
