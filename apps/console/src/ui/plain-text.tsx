import { useState, type ReactNode } from 'react';
import { digits } from './text.js';

/** A browser takes seconds to lay out more. */
const LONGEST = 1_000_000;
const COLOUR_CODE = /\p{Cc}\[[\d;]*m/gu;
const GLIMPSE = /^(?:[^\n]{0,300}\n?){1,8}/;

/** A text as it is. `isFolded` shows its first lines, with a button for the rest. */
export function Plain({
  text: given,
  isFolded = false,
}: {
  text: string;
  isFolded?: boolean;
}): ReactNode {
  const [isOpen, setOpen] = useState(!isFolded);
  const text = given.slice(0, LONGEST).replace(COLOUR_CODE, '').trimEnd();
  const glimpse = GLIMPSE.exec(text)?.[0].trimEnd() ?? '';
  return (
    <>
      <pre>{isOpen ? text : glimpse}</pre>
      {isOpen && given.length > LONGEST && (
        <p className="quiet">
          {digits(given.length - LONGEST)} more characters are only in an export.
        </p>
      )}
      {isFolded && glimpse !== text && (
        <button className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : 'Show more'}
        </button>
      )}
    </>
  );
}

/** Its content is not rendered until it is opened. */
export function Fold({
  className,
  label,
  children,
}: {
  className?: string;
  label: ReactNode;
  children: () => ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className={className} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="clip">{label}</summary>
      {isOpen && children()}
    </details>
  );
}
