import type { Branch } from '../aggregate/branch.js';
import { emitUnless, type Change } from '../aggregate/change.js';
import { ERASED } from '../aggregate/erased.js';
import { writableBranch, type BranchTarget } from '../aggregate/fences.js';
import { branchNamed, detailsOf, type Session } from '../aggregate/session.js';
import { fork, restore } from '../branches/decisions.js';
import type { Body } from '../common/bodies.js';
import { isOnPath } from '../common/chain.js';
import { MAIN } from '../common/names.js';
import { Problem, required } from '../common/problem.js';
import type { EntryId } from '../events/common.js';
import type { EventData } from '../events/session-event.js';
import { entryBeforeLast } from '../history/context.js';
import type { Entry } from '../history/entry.js';
import { entriesWithId } from '../history/message-ids.js';
import type { NewMessage } from '../history/new-message.js';
import { appendWithNotices } from '../messages/decisions.js';
import type { Recording } from '../messages/recording.js';
import { createIfAbsent } from '../sessions/decisions.js';
import { changeState, type NewState } from '../state/decisions.js';

/** What an imported file, or part of one, adds to a branch. The caller has already compared it with the stored messages. */
export interface Import extends BranchTarget {
  readonly format: string;
  /** Set when an earlier import of this file went to another branch: that branch, which is used instead. */
  readonly continues?: string;
  /** The version of the branch that the file was compared with, if the session existed. */
  readonly comparedWith: number | undefined;
  /** Set when the file diverges from the branch: the last entry that they share. */
  readonly divergesAfter?: EntryId;
  /** Set when the agent has removed the branch's last messages from its transcript file: the last entry that the file kept. */
  readonly revertsTo?: EntryId;
  /** Set when the file now marks another version of an edited chat as current: the last stored entry of that version. */
  readonly switchesTo?: EntryId;
  readonly messages: readonly NewMessage[];
  readonly state?: NewState;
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
): { change: Change; branch: string; notices: Recording['notices'] } {
  const { format, messages, state, divergesAfter, revertsTo, switchesTo, asLines } = file;
  let change = createIfAbsent(start, file, format);
  const asked = writableBranch(change.session, file);
  const target = file.continues === undefined ? asked : branchNamed(change.session, file.continues);
  const version = start.session.details && target.move.stamp.revision;
  if (version !== file.comparedWith) throw new OutdatedComparison();

  let branch = target.name;
  if (divergesAfter !== undefined) {
    branch = unusedName(change.session, 'import');
    change = fork(change, { name: branch, from: divergesAfter });
  }
  if (revertsTo !== undefined) change = restore(change, revertsTo, { branch });
  if (switchesTo !== undefined)
    change = keepOldVersion(restore(change, switchesTo, { branch }), target);
  if (state) change = changeState(change, { branch }, state);
  if (messages.length === 0) return { change, branch, notices: [] };
  const append = { branch, format, messages, asLines, imported: true } as const;
  return { ...appendWithNotices(change, append), branch };
}

/** Another version of an imported conversation, such as one made by editing a prompt. Every message has an id. */
export interface NewAlternative {
  readonly format: string;
  /** The id of the message that the alternative follows, or undefined if it starts the conversation. */
  readonly parent: string | undefined;
  readonly messages: readonly NewMessage[];
}

/** The entries with this message id, newest first. Merged copies are excluded, as their history differs. */
export const importedEntries = (session: Session, id: string | undefined): Entry[] =>
  id === undefined
    ? []
    : [...entriesWithId(session.entriesByMessageId, id)].filter(({ merge }) => !merge);

const entryWithMessageId = (session: Session, id: string | undefined): Entry | undefined =>
  importedEntries(session, id)[0];

const editBranch = ({ branches }: Session, fits: (head: Entry) => boolean): Branch | undefined =>
  [...branches.values()].find(
    ({ name, archived, move }) => isNumbered('edit', name) && !archived && fits(move.head),
  );

/** Saves the branch's head as a new `edit/N` branch before an import moves it, unless such a branch already has that entry. */
function keepOldVersion(change: Change, { move: { head: end } }: Branch): Change {
  if (editBranch(change.session, (head) => isOnPath(end, head))) return change;
  return fork(change, { name: unusedName(change.session, 'edit'), from: end.id });
}

/** The messages of another version of an imported chat that come after the last one that an earlier import stored. */
export function newMessagesOf(session: Session, { messages }: NewAlternative): NewMessage[] {
  return messages.slice(messages.findLastIndex(({ id }) => entryWithMessageId(session, id)) + 1);
}

/** Appends the new messages of another version of an imported chat to its `edit/N` branch, creating the branch if necessary. */
export function importAlternative(start: Change, alternative: NewAlternative): Change {
  const { session } = start;
  const { format, parent } = alternative;
  const messages = newMessagesOf(session, alternative);
  const lastStored = entryWithMessageId(session, alternative.messages.at(-messages.length - 1)?.id);
  const from =
    lastStored ??
    entryWithMessageId(session, parent) ??
    required(entryBeforeLast(branchNamed(session, MAIN).move.head, Infinity), 'root');

  const own = lastStored && editBranch(session, (head) => head === lastStored);
  const branch = own?.name ?? unusedName(session, 'edit');
  const change = own ? start : fork(start, { name: branch, from: from.id });
  return appendWithNotices(change, { branch, format, messages, imported: true }).change;
}

/** Records the end of an import. Pass `log`, the file's title and times, only if the branch now ends where the file ends. */
export function finishImport(
  change: Change,
  {
    report,
    log: given,
    ...data
  }: Omit<EventData['TranscriptImported'], 'report'> & { report: Body },
): Change {
  const known = detailsOf(change.session).log;
  // The file still has a title that was erased, and importing it again must not bring that back.
  let log = given && known?.title === ERASED ? { ...given, title: ERASED } : given;
  // A plugin may have stored the lines that were erased. The file's title is made from those lines, so it is left out.
  if (log && change.session.erased && known?.title === undefined)
    log = { ...log, title: undefined };
  const hasChanged = data.added > 0 || JSON.stringify(log) !== JSON.stringify(known);
  // A branch-scoped caller must not change the session's title.
  const describes = data.branch === MAIN && change.confinedTo === undefined && hasChanged;
  const event = { ...data, report: 0, log: describes ? log : undefined };
  return emitUnless(data.added === 0 && !event.log, change, 'TranscriptImported', event, [report]);
}

const isNumbered = (prefix: string, name: string): boolean =>
  name.startsWith(`${prefix}/`) && /^\d+$/.test(name.slice(prefix.length + 1));

/** The unarchived `import/N` branches, which were created for files that diverged, newest first. */
export function importBranches({ branches }: Session): Branch[] {
  return [...branches.values()]
    .filter(({ name, archived }) => isNumbered('import', name) && !archived)
    .sort((a, b) => b.created.revision - a.created.revision);
}

/** Finds an unused name `prefix/N`. It uses binary search, because one file may create thousands of branches. */
function unusedName({ branches, checkpoints }: Session, prefix: string): string {
  const isTaken = (count: number): boolean =>
    branches.has(`${prefix}/${count}`) || checkpoints.has(`${prefix}/${count}`);
  let [taken, free] = [0, 1];
  while (isTaken(free)) [taken, free] = [free, free * 2];
  while (free - taken > 1) {
    const middle = Math.floor((taken + free) / 2);
    if (isTaken(middle)) taken = middle;
    else free = middle;
  }
  return `${prefix}/${free}`;
}
