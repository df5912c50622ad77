// Finds how much of a file a session already has, so that importing the file again adds nothing twice.

import {
  atDepth,
  branchNamed,
  commonAncestor,
  epochMove,
  importBranches,
  isOnPath,
  isOwnLine,
  isShown,
  moveAt,
  quote,
  required,
  walkBack,
  type BodyRef,
  type Branch,
  type Entry,
  type Import,
  type Move,
  type Session,
} from '#domain';
import {
  findCodec,
  isFields,
  isFullPage,
  readAnyway,
  stateChanges,
  withRequestState,
  type Transcript,
  type TranscriptRecord,
} from '#formats';
import { EMPTY_STATE, paced, type BodyReader } from '#session-store';
import { newState } from '../common/new-messages.js';
import { keepingErasedFields } from './erased-lines.js';
import { StoredTree, type Place } from './stored-tree.js';
import { placeInTree } from './tree-placement.js';

export interface Placement extends Pick<
  Import,
  'continues' | 'comparedWith' | 'divergesAfter' | 'revertsTo' | 'switchesTo' | 'state'
> {
  /** The number of the file's messages that are already stored. */
  readonly shared: number;
  /** Set if the file has no new messages, and the branch's head is no longer at the file's last message. */
  readonly isOutdated?: boolean;
  readonly warning?: string;
}

/** The result of comparing a file with the stored messages. */
interface Match {
  readonly shared: number;
  /** Where the shared messages end, on each stored path that has them. */
  readonly ends: readonly Place[];
  /** The file's first record that no stored path has, if there is one. */
  readonly next: TranscriptRecord | undefined;
}

/** Returns the heads that the branch had before each restore or `replaceLast`, newest first. Each of those began an epoch. */
function formerHeads(branch: Branch): Entry[] {
  const heads: Entry[] = [];
  for (
    let move: Move | undefined = epochMove(branch);
    move?.parent;
    move = moveAt(branch, move.parent.epoch)
  )
    if (move.kind === 'restore' || move.kind === 'replace') heads.push(move.parent.head);
  return heads;
}

const isOnBranch = ({ move }: Branch, places: readonly Place[]): boolean =>
  places.some(({ entry }) => isOnPath(entry, move.head));

const isLonger = ({ move }: Branch, messages: number): boolean =>
  move.head.path.storedMessages > messages;

/** Returns a warning that a restore took the file's end off the branch, unless other transcript lines have replaced it. */
function restoredAwayWarning({ name, move: { head } }: Branch, last: Entry): string | undefined {
  const shared = commonAncestor(last, head);
  const instead = shared === head ? undefined : atDepth(head, shared.depth + 1);
  if (instead && isOwnLine(instead)) return undefined;
  return `A restore took the end of this file off ${quote(name)}, and importing it again does not undo that. To have it back, restore to ${last.id}.`;
}

/** Returns a warning if the branch has more transcript lines than the file, which may be an old copy or rewound by its agent. */
function shorterFileWarning(branch: Branch, further: readonly Place[]): string | undefined {
  const next = further.find((place) => isOnBranch(branch, [place]))?.entry;
  if (!next?.parent || !isOwnLine(next)) return undefined;
  return `Branch ${quote(branch.name)} has later lines of this log, which the file lacks. If its tool has taken them back, restore to ${next.parent.id}.`;
}

/** Yields the bodies of the messages on a path that no model is sent, newest first, in pages. */
async function* hiddenBodies(head: Entry): AsyncGenerator<BodyRef[]> {
  let [page, bytes] = [[] as BodyRef[], 0];
  for await (const { messages } of paced(walkBack(head))) {
    for (const { body } of messages.filter((message) => !isShown(message))) {
      page.push(body);
      bytes += body.bytes;
    }
    if (!isFullPage(page.length, bytes)) continue;
    yield page;
    [page, bytes] = [[], 0];
  }
  yield page;
}

export class ImportPlacer {
  constructor(
    private readonly reader: BodyReader,
    private readonly session: Session,
    private readonly file: Transcript,
  ) {}

  async place(branch: string | undefined): Promise<Placement> {
    const { reader, session } = this;
    if (!session.details)
      return { shared: 0, comparedWith: undefined, state: await this.stateAfter(undefined) };

    const requested = branchNamed(session, branch);
    const on = ({ name, move }: Branch): Pick<Placement, 'continues' | 'comparedWith'> => ({
      continues: name === requested.name ? undefined : name,
      comparedWith: move.stamp.revision,
    });
    const inTree = await placeInTree(reader, session, this.file, requested);
    if (inTree) {
      const { branch: target, base, ...placement } = inTree;
      const isOutdated =
        !base && (placement.warning !== undefined || isLonger(target, placement.shared));
      return {
        ...placement,
        ...on(target),
        isOutdated,
        state: base && (await this.stateAfter(base)),
      };
    }

    const branches = [requested, ...importBranches(session)];
    const heads = [...branches.map(({ move }) => move.head), ...branches.flatMap(formerHeads)];
    const tree = await StoredTree.of(reader, session, heads);
    const { shared, ends, next } = await this.match(tree);
    const extended = branches.find(
      (one) => isOnBranch(one, ends) && !(next && isLonger(one, shared)),
    );
    if (extended) {
      const state = await this.stateAfter(extended.move.head);
      const warning = shorterFileWarning(extended, tree.after(ends));
      return { shared, ...on(extended), state, warning, isOutdated: isLonger(extended, shared) };
    }
    const { entry: last } = required(ends[0], 'shared entry');
    if (!next)
      return {
        shared,
        ...on(requested),
        isOutdated: true,
        warning: restoredAwayWarning(requested, last),
      };

    const differing = tree.after(ends);
    for (const one of branches) {
      const first = differing.find((place) => isOnBranch(one, [place]))?.entry;
      if (first && (await this.isRevertedBy(next, first, one)))
        return { shared, ...on(one), revertsTo: first.parent?.id };
    }
    // Fork just before the first differing message, to keep any change of state after the shared messages.
    const base = differing[0]?.entry.parent ?? last;
    const state = await this.stateAfter(base);
    return { shared: base.path.storedMessages, ...on(requested), divergesAfter: base.id, state };
  }

  private async match(tree: StoredTree): Promise<Match> {
    let [shared, ends] = [0, tree.start];
    for await (const record of this.file.records()) {
      const further = await tree.follow(ends, record.text, this.file.format);
      if (further.length === 0) return { shared, ends, next: record };
      [shared, ends] = [shared + 1, further];
    }
    return { shared, ends, next: undefined };
  }

  /**
   * Returns whether this transcript line says that the agent took back the branch's entries from `first` on. An older file
   * must not undo a newer one, and an agent cannot take back entries that it did not write, such as a merge.
   */
  private async isRevertedBy(
    { value }: TranscriptRecord,
    first: Entry,
    { move }: Branch,
  ): Promise<boolean> {
    const { format } = this.file;
    const log = findCodec(format)?.log;
    if (!isFields(value) || !log?.reverts?.(value)) return false;
    const { writtenAt = Infinity } = readAnyway(format, value);
    if (writtenAt < (first.messages[0]?.writtenAt ?? 0)) return false;
    for await (const entry of paced(walkBack(move.head, first.parent)))
      if (!isOwnLine(entry)) return false;

    const { base, thread } = log.inherits?.(value) ?? {};
    // This file continues another file that was not imported with it, so a revert would drop lines that it means to keep.
    if (base && first.parent?.path.storedMessages === 0) return false;
    // Codex starts a forked conversation with the same kind of line as a reverted one, but gives it another thread id.
    return thread === undefined || thread === (await this.threadAt(move.head));
  }

  /** Returns the agent's own conversation id from the last transcript header line on the path to `head`. */
  private async threadAt(head: Entry): Promise<string | undefined> {
    const log = findCodec(this.file.format)?.log;
    for await (const refs of hiddenBodies(head)) {
      for (const text of await this.reader.texts(this.session, refs)) {
        const line: unknown = JSON.parse(text);
        const thread = isFields(line) ? log?.inherits?.(line)?.thread : undefined;
        if (thread !== undefined) return thread;
      }
    }
    return undefined;
  }

  private async stateAfter(base: Entry | undefined): Promise<Placement['state']> {
    const { state } = this.file;
    if (state === undefined) return undefined;
    const before = base ? await this.reader.stateAt(this.session, base) : EMPTY_STATE;
    const after = keepingErasedFields(this.session, before, withRequestState(before, state));
    const changes = stateChanges(before, after).length > 0;
    return changes ? { ...newState('replace', after), imported: true } : undefined;
  }
}
