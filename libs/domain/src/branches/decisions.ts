import { isInHistory } from '../aggregate/branch.js';
import { emit, emitUnless, sessionInScope, type Change } from '../aggregate/change.js';
import { checkFences, readFenced, writableBranch, type BranchTarget } from '../aggregate/fences.js';
import { pin, resolveRef } from '../aggregate/refs.js';
import { branchNamed, checkNameIsFree, detailsOf, type Session } from '../aggregate/session.js';
import { Problem } from '../common/problem.js';
import { changeState, type NewState } from '../state/decisions.js';
import { afterArchiving, afterRewind } from './after-rewind.js';

export interface TargetWithGrants extends BranchTarget {
  /** Set when the caller asked to drop the agent's granted permissions: the state patch that removes them at the new head. */
  readonly droppingGrants?: NewState;
}

export function dropGrantsIfAsked(
  change: Change,
  branch: string,
  { droppingGrants }: TargetWithGrants,
): Change {
  const { state } = branchNamed(change.session, branch).move.head.path;
  return droppingGrants && state ? changeState(change, { branch }, droppingGrants) : change;
}

export interface Fork extends TargetWithGrants {
  readonly name: string;
  readonly from?: string;
  readonly title?: string;
  readonly switch?: boolean;
}

export function fork(start: Change, request: Fork): Change {
  const { name, from, title } = request;
  const { resolved, branch: current } = readFenced(start.session, from, request);
  checkNameIsFree(start.session, name);
  const { entry, at } = resolved;
  const source = resolved.source ?? (isInHistory(current, entry) ? current.name : entry.branch);
  const data = { branch: name, from: pin(resolved), title, source: at ? undefined : source };
  const forked = emit(start, 'BranchForked', data);
  const change = dropGrantsIfAsked(forked, name, request);
  return request.switch ? switchBranch(change, { branch: name }) : change;
}

export function restore(change: Change, ref: string, target: TargetWithGrants): Change {
  const branch = writableBranch(change.session, target);
  const { entry } = resolveRef(sessionInScope(change), ref, branch);
  const data = { branch: branch.name, ref, before: branch.move.head.id, entry: entry.id };
  const restored = afterRewind(emit(change, 'BranchRestored', data), branch.name);
  return dropGrantsIfAsked(restored, branch.name, target);
}

/** Returns the name of the branch to switch to. As in git, `-` means the previous branch, unless a branch is named `-`. */
function branchToSwitchTo(session: Session, name: string | undefined): string | undefined {
  if (name !== '-' || session.branches.has(name)) return name;
  const { previousBranch } = detailsOf(session);
  if (previousBranch !== undefined) return previousBranch;
  throw new Problem(
    'ref_not_found',
    'There is no previous branch, since the session has never switched. Name a branch.',
  );
}

export function switchBranch(change: Change, target: BranchTarget): Change {
  const name = branchToSwitchTo(change.session, target.branch);
  const branch = writableBranch(change.session, { ...target, branch: name });
  const previous = detailsOf(change.session).activeBranch;
  const data = { branch: branch.name, previous };
  return emitUnless(previous === branch.name, change, 'BranchSwitched', data);
}

export interface BranchUpdate extends BranchTarget {
  /** `null` removes the title. */
  readonly title?: string | null;
  readonly archived?: boolean;
}

export function updateBranch(start: Change, update: BranchUpdate): Change {
  const { title, archived } = update;
  const branch = branchNamed(start.session, update.branch);
  checkFences(branch, update);
  const isUnchanged =
    (title === undefined || (title ?? undefined) === branch.title) &&
    (archived === undefined || archived === branch.archived);
  const data = { branch: branch.name, title, archived };
  const change = emitUnless(isUnchanged, start, 'BranchUpdated', data);
  return archived ? afterArchiving(change, branch.name) : change;
}
