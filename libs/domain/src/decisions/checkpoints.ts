import type { Body } from '../bodies.js';
import { emit, type Change } from '../change.js';
import type { BranchTarget } from '../fences.js';
import { Problem, quote } from '../problem.js';
import { checkpointNamed } from '../session.js';
import { checkNameIsFree, readFenced } from './branches.js';

export interface NewCheckpoint extends BranchTarget {
  readonly name: string;
  readonly at?: string;
  readonly notes?: Body;
  readonly overwrite?: boolean;
}

export function saveCheckpoint(change: Change, checkpoint: NewCheckpoint): Change {
  const { session } = change;
  const { name, at, notes, overwrite } = checkpoint;
  const { resolved, branch } = readFenced(session, at, checkpoint);
  const existing = session.checkpoints.get(name);
  if (!existing) {
    checkNameIsFree(session, name);
  } else if (!overwrite) {
    throw new Problem(
      'name_taken',
      `Checkpoint ${quote(name)} exists, at ${existing.entry}. Choose another name, or overwrite it.`,
    );
  }
  const { ref, entry } = resolved;
  const data = { name, branch: branch.name, ref, entry: entry.id, notes: notes && 0 };
  return emit(change, 'CheckpointSaved', data, notes ? [notes] : []);
}

export function deleteCheckpoint(change: Change, name: string): Change {
  const { entry } = checkpointNamed(change.session, name);
  return emit(change, 'CheckpointDeleted', { name, entry });
}
