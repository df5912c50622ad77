import type { Session } from '../aggregate/session.js';
import type { EntryId } from '../events/common.js';
import { lastShown } from '../history/conversation.js';
import { isShown, type Entry } from '../history/entry.js';

export interface GraphNode {
  readonly entry: Entry;
  /** The nearest ancestor that is in the graph. */
  readonly parent: Entry | undefined;
  /** The number of entries between this entry and `parent` that the graph omits. */
  readonly folded: number;
  /** True if the entry ends an abandoned path: it has no children and is no branch's head. */
  readonly leftBehind: boolean;
}

/** An entry's parent in the graph. Where an agent's transcript went back to an earlier message, that is drawn as a fork. */
const graphParent = ({ parent, resumes, replaces }: Entry): Entry | undefined =>
  replaces ? parent : (resumes ?? parent);

/** The session's tree, newest first. Unless `full`, it omits ordinary entries in the middle of a straight run. */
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

  // Agent frameworks end each step with an internal record. If the graph shows one, it also shows the real message before it.
  for (const entry of full ? [] : [...session.entries].filter(isNode)) {
    const shown = entry.kind === 'message' && !entry.messages.some(isShown) && lastShown(entry);
    if (shown) marked.add(shown.id);
  }

  return [...session.entries].filter(isNode).reverse().map((entry) => {
    let parent = graphParent(entry);
    let folded = 0;
    for (; parent && !isNode(parent); folded++) parent = graphParent(parent);
    const leftBehind = !children.has(entry) && !heads.has(entry.id);
    return { entry, parent, folded, leftBehind };
  });
}
