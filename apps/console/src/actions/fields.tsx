import { useId, type ReactNode } from 'react';
import { useOutline } from '../session/use-transcript.js';

interface Props {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
}

export function NameField({ label, value, onChange }: Props): ReactNode {
  return (
    <label>
      {label}
      <input
        required
        maxLength={255}
        pattern="[^\s~@:]+"
        title="No spaces, and none of ~ @ :"
        autoCapitalize="off"
        spellCheck={false}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </label>
  );
}

export function OptionalField({ label, value, onChange }: Props): ReactNode {
  return (
    <label>
      <span>
        {label} <span className="quiet">(optional)</span>
      </span>
      <input value={value} onChange={({ target }) => onChange(target.value)} />
    </label>
  );
}

interface RadioProps<Value> {
  readonly legend: string;
  readonly choices: readonly (readonly [value: Value, label: string])[];
  readonly value: Value;
  readonly onChange: (value: Value) => void;
}

export function RadioGroup<Value extends string>(props: RadioProps<Value>): ReactNode {
  const { legend, choices, value, onChange } = props;
  const name = useId();
  return (
    <fieldset>
      <legend>{legend}</legend>
      {choices.map(([one, label]) => (
        <label key={one} className="choice">
          <input type="radio" name={name} checked={one === value} onChange={() => onChange(one)} />
          {label}
        </label>
      ))}
    </fieldset>
  );
}

export function OpenCallWarning({ entry }: { entry: string }): ReactNode {
  const calls = useOutline(entry).data?.openToolCalls ?? [];
  return (
    calls.length > 0 && (
      <p className="banner warning">
        At {entry}, a call of {calls.map(({ name }) => name).join(', ')} has no result yet. An agent
        that goes on from there has to answer it first.
      </p>
    )
  );
}
