import { useState, type ReactNode } from 'react';
import { Link } from '../ui/route.js';
import { useSession } from './open-session.js';

const COLOURS = 8;

/** Returns a branch's colour class. The first colour is reserved for `main`. */
export function colourOf(branch: string, names: readonly { name: string }[]): string {
  const at = names.findIndex(({ name }) => name === branch);
  return `colour-${at <= 0 ? 0 : 1 + ((at - 1) % (COLOURS - 1))}`;
}

export function BranchLink({ name }: { name: string }): ReactNode {
  const { session, graph, branches } = useSession();
  const { title, archived } = branches.get(name) ?? {};
  return (
    <Link
      className={`tag branch ${colourOf(name, graph.branches)} ${archived ? 'archived' : ''}`}
      title={[title ?? name, archived && '(archived)'].filter(Boolean).join(' ')}
      to={{ session: session.key, ref: name }}
    >
      {name}
    </Link>
  );
}

export function RefTag({ name }: { name: string }): ReactNode {
  const { branches } = useSession();
  return branches.has(name) ? <BranchLink name={name} /> : <bdi className="tag">{name}</bdi>;
}

export function CheckpointLink({ name }: { name: string }): ReactNode {
  const { session } = useSession();
  return (
    <Link
      className="tag checkpoint"
      title={`Checkpoint ${name}`}
      to={{ session: session.key, ref: name }}
    >
      {name}
    </Link>
  );
}

/** Links to an entry within the transcript of the ref `on`, by default the path that ends with the entry. */
export function EntryLink({ id, on = id }: { id: string; on?: string }): ReactNode {
  const { session } = useSession();
  return (
    <Link className="entry" to={{ session: session.key, ref: on, at: id }}>
      {id}
    </Link>
  );
}

interface PickerProps {
  readonly label: string;
  readonly value: string;
  readonly onChoose: (ref: string) => void;
}

export function BranchPicker({ label, value, onChoose }: PickerProps): ReactNode {
  const { graph } = useSession();
  return (
    <label>
      {label}
      <select value={value} onChange={({ target }) => onChoose(target.value)}>
        {graph.branches
          .filter(({ name, archived }) => !archived || name === value)
          .map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
      </select>
    </label>
  );
}

export function RefPicker({ label, value, onChoose }: PickerProps): ReactNode {
  const { graph, branches } = useSession();
  const [typed, setTyped] = useState<string>();
  const [takesFocus, setTakesFocus] = useState(false);
  if (typed !== undefined) {
    return (
      <input
        aria-label={label}
        autoFocus
        placeholder="e12, main~3, main@17"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        onBlur={() => setTyped(undefined)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' && event.key !== 'Escape') return;
          event.preventDefault();
          if (event.key === 'Enter' && typed.trim()) onChoose(typed.trim());
          setTyped(undefined);
          setTakesFocus(true);
        }}
      />
    );
  }
  const isNamed = branches.has(value) || graph.checkpoints.some(({ name }) => name === value);
  return (
    <select
      className="ref-picker"
      autoFocus={takesFocus}
      onFocus={() => setTakesFocus(false)}
      aria-label={label}
      value={value}
      onChange={({ target }) => (target.value ? onChoose(target.value) : setTyped(''))}
    >
      {!isNamed && <option value={value}>{value}</option>}
      {(['branches', 'checkpoints'] as const).map((kind) => (
        <optgroup key={kind} label={kind === 'branches' ? 'Branches' : 'Checkpoints'}>
          {graph[kind].map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </optgroup>
      ))}
      <option value="">Another ref…</option>
    </select>
  );
}
