import type { Body } from '../bodies.js';
import { emitUnless, type Change } from '../change.js';
import type { EntryId } from '../events.js';
import { writableBranch, type BranchTarget } from '../fences.js';
import { Problem } from '../problem.js';
import { branchNamed, type Branch, type Session } from '../session.js';
import { fork } from './branches.js';
import { appendWithRemarks } from './messages.js';
import type { NewMessage, Recording } from './recording.js';
import { createIfAbsent } from './sessions.js';
import { changeState, type NewState } from './state.js';

/** What a file, or a part of one, adds to a branch. The comparison needs bodies, so it is made before the decision. */
export interface Import extends BranchTarget {
  readonly format: string;
  /** The branch that an earlier import of this file went to, in place of the one asked for. */
  readonly continues: string | undefined;
  /** The version of the branch that the file was compared with, if the session existed. */
  readonly comparedWith: number | undefined;
  /** Set when the file and the branch part ways: the last entry that they share. */
  readonly divergesAfter: EntryId | undefined;
  readonly messages: readonly NewMessage[];
  readonly state: NewState | undefined;
  readonly asLines: true | undefined;
}

export class OutdatedComparison extends Problem {
  constructor() {
    super('unavailable', 'The branch kept moving while the file was compared with it. Try again.');
  }
}

export function importMessages(
  start: Change,
  file: Import,
): { change: Change; branch: string; remarks: Recording['remarks'] } {
  const { format, messages, state, divergesAfter, asLines } = file;
  let change = createIfAbsent(start, file, format);
  const asked = writableBranch(change.session, file);
  const target = file.continues === undefined ? asked : branchNamed(change.session, file.continues);
  const version = start.session.details && target.move.stamp.revision;
  if (version !== file.comparedWith) throw new OutdatedComparison();

  let branch = target.name;
  if (divergesAfter !== undefined) {
    branch = unusedImportName(change.session);
    change = fork(change, { name: branch, from: divergesAfter });
  }
  if (state) change = changeState(change, { branch }, state);
  if (messages.length === 0) return { change, branch, remarks: [] };
  const append = { branch, format, messages, asLines, imported: true } as const;
  return { ...appendWithRemarks(change, append), branch };
}

export function finishImport(
  change: Change,
  { report, ...data }: { branch: string; format: string; added: number; report: Body },
): Change {
  return emitUnless(data.added === 0, change, 'TranscriptImported', { ...data, report: 0 }, [
    report,
  ]);
}

/** Those that files which had diverged went to, newest first. */
export function importBranches({ branches }: Session): Branch[] {
  return [...branches.values()]
    .filter(({ name, archived }) => /^import\/\d+$/.test(name) && !archived)
    .sort((a, b) => b.created.revision - a.created.revision);
}

function unusedImportName({ branches, checkpoints }: Session): string {
  for (let count = 1; ; count++) {
    const name = `import/${count}`;
    if (!branches.has(name) && !checkpoints.has(name)) return name;
  }
}
