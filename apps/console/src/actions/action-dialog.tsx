// What can be done at a message, and to which branch.

import type { ReactNode } from 'react';
import type { BranchFacts, Passage } from '../answers.js';
import { useSession } from '../session/open-session.js';
import { hasScope, isConfined, type Identity } from '../connection/identity.js';
import { CheckpointDialog } from './checkpoint-dialog.js';
import { ForkDialog } from './fork-dialog.js';
import { RestoreDialog } from './restore-dialog.js';

export type Action = 'Checkpoint' | 'Fork' | 'Restore';

export function actionsOf(identity: Identity): Action[] {
  if (!hasScope(identity, 'write')) return [];
  return isConfined(identity) ? ['Checkpoint', 'Restore'] : ['Checkpoint', 'Fork', 'Restore'];
}

interface Props {
  readonly action: Action;
  readonly passage: Passage;
  /** The pane's ref. */
  readonly name: string;
  /** The branch as the pane shows it, if the ref is one. */
  readonly shown: BranchFacts | undefined;
  readonly onClose: () => void;
}

export function ActionDialog({ action, passage, name, shown, onClose }: Props): ReactNode {
  const { graph, branches, checkpoints } = useSession();
  // On `idea~2`, or a checkpoint of `idea`, that branch is meant even at a message that `main` wrote.
  const [stem = ''] = name.split(/[~@]/);
  const near =
    shown ??
    branches.get(stem) ??
    branches.get(checkpoints.find((one) => one.name === stem)?.branch ?? passage.branch) ??
    graph.branches[0];
  if (!near) return null;
  switch (action) {
    case 'Fork':
      return <ForkDialog passage={passage} branch={near.name} onClose={onClose} />;
    case 'Checkpoint':
      return <CheckpointDialog passage={passage} branch={near} onClose={onClose} />;
    case 'Restore':
      return (
        <RestoreDialog
          entry={passage.id}
          branch={near.name}
          epoch={shown?.epoch}
          onClose={onClose}
        />
      );
  }
}
