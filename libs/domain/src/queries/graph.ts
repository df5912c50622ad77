import type { Session } from '../aggregate/session.js';
import type { EntryId } from '../events/common.js';
import { lastShown } from '../history/conversation.js';
import { isShown, type Entry } from '../history/entry.js';

export interface GraphNode {
  readonly entry: Entry;
  /** The nearest ancestor that is in the graph. */
  readonly parent: Entry | undefined;
  /** How many entries between the two were left out. */
  readonly folded: number;
  /** The end of a path that no branch holds any more. */
  readonly leftBehind: boolean;
}

/** A tool's rewind is drawn as the fork that it is. */
const graphParent = ({ parent, resumes, replaces }: Entry): Entry | undefined =>
  replaces ? parent : (resumes ?? parent);

/** The session's tree, newest first. Unless `full`, only the entries where something happens. */
export function graphOf(session: Session, full: boolean): GraphNode[] {
  const children = new Map<Entry, number>();
  const marked = new Set<EntryId>();
  for (const entry of session.entries) {
    const parent = graphParent(entry);
    if (parent) children.set(parent, (children.get(parent) ?? 0) + 1);
    for (const source of entry.merge?.sources ?? []) marked.add(source.id).add(entry.id);
  }
  for (const { entry } of session.checkpoints.values()) marked.add(entry);
  const heads = new Set<EntryId>();
  for (const { move, forkedFrom } of session.branches.values()) {
    heads.add(move.head.id);
    if (forkedFrom) marked.add(forkedFrom.entry);
  }

  const isNode = (entry: Entry): boolean =>
    full ||
    !entry.parent ||
    entry.compaction !== undefined ||
    children.get(entry) !== 1 ||
    marked.has(entry.id) ||
    heads.has(entry.id);

  // A framework ends each step with a record of its own, which says nothing of where a branch stands.
  for (const entry of full ? [] : session.entries.filter(isNode)) {
    const shown = entry.kind === 'message' && !entry.messages.some(isShown) && lastShown(entry);
    if (shown) marked.add(shown.id);
  }

  return [...session.entries.filter(isNode).reverse()].map((entry) => {
    let parent = graphParent(entry);
    let folded = 0;
    for (; parent && !isNode(parent); folded++) parent = graphParent(parent);
    return {
      entry,
      parent,
      folded,
      leftBehind: !children.has(entry) && !heads.has(entry.id),
    };
  });
}
