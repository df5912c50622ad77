import { useState, type ReactNode } from 'react';
import type { GraphBranch, Passage } from '../answers.js';
import { useSession, useWrite } from '../session/open-session.js';
import { Dialog } from '../ui/dialog.js';
import { NameField, OpenCallWarning, OptionalField } from './fields.js';

interface Props {
  readonly passage: Passage;
  /** The branch to save the checkpoint on, as last loaded. The save is refused if it has been rewound since. */
  readonly branch: GraphBranch;
  readonly onClose: () => void;
}

export function CheckpointDialog({ passage, branch, onClose }: Props): ReactNode {
  const { session, announce } = useSession();
  const [name, setName] = useState('');
  const [nextAction, setNextAction] = useState('');
  const save = useWrite(
    () =>
      session.saveCheckpoint(name, {
        at: passage.id,
        branch: branch.name,
        ifEpoch: branch.epoch,
        notes: nextAction.trim() ? { nextAction } : undefined,
      }),
    ({ entry }) => {
      announce(`Saved checkpoint ${name} at ${entry}.`);
      onClose();
    },
  );
  return (
    <Dialog
      title={`Checkpoint at ${passage.id} of ${branch.name}`}
      action="Save"
      isDisabled={save.isPending}
      error={save.error}
      onSubmit={save.mutate}
      onClose={onClose}
    >
      <NameField label="Checkpoint name" value={name} onChange={setName} />
      <OptionalField label="Next action" value={nextAction} onChange={setNextAction} />
      <OpenCallWarning entry={passage.id} />
    </Dialog>
  );
}
