import { useState, type ReactNode } from 'react';
import type { Passage } from '../answers.js';
import { useSession, useWrite } from '../session/open-session.js';
import { navigate } from '../ui/route.js';
import { Dialog } from '../ui/dialog.js';
import { inOneLine } from '../ui/exact-json.js';
import { NameField, OpenCallWarning, OptionalField, RadioGroup } from './fields.js';

interface Props {
  readonly passage: Passage;
  /** The branch whose conversation the user is looking at. */
  readonly branch: string;
  readonly onClose: () => void;
}

export function ForkDialog({ passage, branch, onClose }: Props): ReactNode {
  const { session, branches, announce } = useSession();
  // Send the epoch, so that the fork fails if the session was deleted and recreated: its entry ids would be reused.
  const ifEpoch = branches.get(branch)?.epoch;
  const [name, setName] = useState('');
  const [title, setTitle] = useState('');
  const [from, setFrom] = useState(passage.id);
  const fork = useWrite(
    () => session.fork(name, { from, branch, ifEpoch, title: title.trim() || undefined }),
    ({ revivedGrants }) => {
      const grants =
        revivedGrants.length > 0
          ? ` It has grants that had been taken away: ${inOneLine(revivedGrants)}`
          : '';
      announce(`Forked ${name} from ${from}.${grants}`);
      onClose();
      navigate({ session: session.key, ref: name });
    },
  );
  const starts = [
    [passage.id, 'After it: the branch has this message'],
    [passage.previous, 'Before it: the branch can say something else'],
  ] as const;
  return (
    <Dialog
      title={`Fork at ${passage.id}`}
      action="Fork"
      isDisabled={fork.isPending}
      error={fork.error}
      onSubmit={fork.mutate}
      onClose={onClose}
    >
      <NameField label="Branch name" value={name} onChange={setName} />
      <OptionalField label="Title" value={title} onChange={setTitle} />
      <RadioGroup legend="Where it starts" choices={starts} value={from} onChange={setFrom} />
      <OpenCallWarning entry={from} />
    </Dialog>
  );
}
