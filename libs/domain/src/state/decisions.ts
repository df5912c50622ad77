import { emit, type Change } from '../aggregate/change.js';
import { writableBranch, type BranchTarget } from '../aggregate/fences.js';
import type { Body } from '../common/bodies.js';
import type { StateTokens } from '../events/messages.js';
import { entryId } from '../history/entry.js';
import { createIfAbsent } from '../sessions/decisions.js';

export interface NewState {
  readonly mode: 'patch' | 'replace';
  readonly body: Body;
  readonly tokens: StateTokens;
  readonly imported?: true;
}

export function changeState(start: Change, target: BranchTarget, state: NewState): Change {
  const change = createIfAbsent(start, target);
  const { name, move } = writableBranch(change.session, target);
  const { mode, body, tokens, imported } = state;
  const entry = entryId(change.session.entries.size);
  const data = { branch: name, parent: move.head.id, entry, mode, body: 0, tokens, imported };
  return emit(change, 'StateChanged', data, [body]);
}
