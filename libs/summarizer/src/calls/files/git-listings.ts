// Reads the changed files from the output of `git diff` or `git status`.

import { operandsOf, type Command } from '../shell/commands.js';
import { gitArguments } from '../shell/effects.js';
import { changed, deleted, type FileUse } from './file-use.js';
import { filesInPatch } from './patches.js';

/** Matches a changed file in a status. Untracked files are skipped, because most existed before the agent started. */
const STATUS =
  /^(?:\t(modified|new file|deleted|renamed): +|([MADR][ MD]| [MAD]) (?=\S)|([MAD])\t)(?:\S+ -> )?(\S+)$/gm;
const STAT = /^ ?([^\s.]\S*) +\| +\d+ [+-]*$/gm;
const NAME = /^[\w@./-]+\.\w+$/gm;

/** Whether a `git diff` names commits. Such a diff shows history, not the agent's edits. */
function comparesCommits(args: readonly string[]): boolean {
  const end = args.indexOf('--');
  const isFile = (arg: string): boolean =>
    !arg.includes('..') && /(?:\.[a-z]\w*|\/|^\.)$/i.test(arg);
  return operandsOf(end === -1 ? args : args.slice(0, end)).some(
    (arg) => arg !== 'HEAD' && !isFile(arg),
  );
}

function filesListedByGit(commands: readonly Command[], output: string): FileUse[] {
  const calls = commands
    .filter(({ program }) => program === 'git')
    .map(({ args }) => gitArguments(args));
  if (calls.length === 0) return [];
  const diffs = calls.filter(([verb]) => verb === 'diff').map((args) => args.slice(1));
  const showsHistory =
    diffs.some((args) => comparesCommits(args) || args.includes('--no-index')) ||
    calls.some(
      (args) =>
        args[0] === 'show' ||
        (args[0] === 'log' && args.some((arg) => /^(?:-p|--stat|--name)/.test(arg))),
    );
  const hasDiff = diffs.length > 0 && !showsHistory;
  const hasStatus = calls.some(([verb]) => verb === 'status');
  const hasOnlyNames = commands.length <= 2 && diffs.some((args) => args.includes('--name-only'));
  // Search only the text before the first patch, because patch lines can look like status lines.
  const listing = output.split(/^diff --git /m, 1)[0] ?? '';

  const statuses = Array.from(
    hasDiff || hasStatus ? listing.matchAll(STATUS) : [],
    ([, long, short, named, path = '']): FileUse =>
      /deleted|D/.test(long ?? short ?? named ?? '') ? deleted(path) : changed(path),
  );
  if (!hasDiff) return statuses;
  const names = Array.from(listing.matchAll(hasOnlyNames ? NAME : STAT), ([whole, path = whole]) =>
    changed(path),
  );
  return [...names, ...statuses, ...filesInPatch(output.slice(listing.length))];
}

/** Separates the agent's changes from those that git already listed before the agent changed anything. */
export class WorkingTree {
  /** Set once the agent has made a call that can change a file. */
  mayHaveChanged = false;
  private readonly changedBefore = new Set<string>();

  changesListed(commands: readonly Command[], output: string): FileUse[] {
    const listed = filesListedByGit(commands, output);
    if (!this.mayHaveChanged) for (const { path } of listed) this.changedBefore.add(path);
    return listed.filter(({ path }) => !this.changedBefore.has(path));
  }
}
