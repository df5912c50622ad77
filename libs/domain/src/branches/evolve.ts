import { isInHistory, moveAt } from '../aggregate/branch.js';
import { newBranch, withBranch, type Evolvers } from '../aggregate/evolvers.js';
import { branchNamed, entryWithId } from '../aggregate/session.js';
import { isOnPath, linkTo } from '../common/chain.js';
import type { BranchEvents } from '../events/branches.js';

export const branchEvolvers: Evolvers<Exclude<keyof BranchEvents, 'BranchSwitched'>> = {
  BranchForked(session, { data: { branch, from, title, source = from.branch } }, stamp) {
    const forked = newBranch(branch, 'fork', entryWithId(session, from.entry), stamp);
    return withBranch(session, { ...forked, title, forkedFrom: from, source });
  },
  BranchRestored(session, { data }, stamp) {
    const branch = branchNamed(session, data.branch);
    const head = entryWithId(session, data.entry);
    const kind = 'ref' in data ? 'restore' : 'replace';
    const undidTo = data.undidTo === undefined ? undefined : moveAt(branch, data.undidTo);
    const leavesPath = kind === 'restore' && !isOnPath(branch.move.head, head);
    return withBranch(session, {
      ...branch,
      move: { kind, head, stamp, epoch: stamp.revision, undidTo, ...linkTo(branch.move) },
      arrivals: isInHistory(branch, head) ? branch.arrivals : branch.arrivals.push(head),
      leftBehind: leavesPath ? branch.leftBehind.push(branch.move.head.id) : branch.leftBehind,
    });
  },
  BranchUpdated(session, { data }) {
    const branch = branchNamed(session, data.branch);
    const { title = branch.title, archived = branch.archived } = data;
    return withBranch(session, { ...branch, title: title ?? undefined, archived });
  },
};
