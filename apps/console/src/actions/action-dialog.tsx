// The actions that the user can take at a message. Opens the dialog of each, for the right branch.

import type { ReactNode } from 'react';
import type { GraphBranch, Passage } from '../answers.js';
import { useSession } from '../session/open-session.js';
import { hasScope, isBranchScoped, type Identity } from '../connection/identity.js';
import { CheckpointDialog } from './checkpoint-dialog.js';
import { ForkDialog } from './fork-dialog.js';
import { RestoreDialog } from './restore-dialog.js';

export type Action = 'Checkpoint' | 'Fork' | 'Restore';

export function actionsOf(identity: Identity): Action[] {
  if (!hasScope(identity, 'write')) return [];
  return isBranchScoped(identity) ? ['Checkpoint', 'Restore'] : ['Checkpoint', 'Fork', 'Restore'];
}

interface Props {
  readonly action: Action;
  readonly passage: Passage;
  /** The ref that the pane shows. */
  readonly name: string;
  /** The branch as the pane shows it, or undefined if the ref is not a branch. */
  readonly shown: GraphBranch | undefined;
  readonly onClose: () => void;
}

export function ActionDialog({ action, passage, name, shown, onClose }: Props): ReactNode {
  const { graph, branches, checkpoints } = useSession();
  // Act on the branch that the displayed ref belongs to (`idea` for `idea~2`), even if the message was written on another.
  const [baseName = ''] = name.split(/[~@]/);
  const targetBranch =
    shown ??
    branches.get(baseName) ??
    branches.get(checkpoints.find((one) => one.name === baseName)?.branch ?? passage.branch) ??
    graph.branches[0];
  if (!targetBranch) return null;
  switch (action) {
    case 'Fork':
      return <ForkDialog passage={passage} branch={targetBranch.name} onClose={onClose} />;
    case 'Checkpoint':
      return <CheckpointDialog passage={passage} branch={targetBranch} onClose={onClose} />;
    case 'Restore':
      return (
        <RestoreDialog
          entry={passage.id}
          branch={targetBranch.name}
          epoch={shown?.epoch}
          onClose={onClose}
        />
      );
  }
}
