import { useState, type ReactNode } from 'react';
import { formatNumber } from './text.js';

/** Longer text is cut off, because a browser takes seconds to lay it out. */
const MAX_LENGTH = 1_000_000;
const COLOUR_CODE = /\p{Cc}\[[\d;]*m/gu;
const FIRST_LINES = /^(?:[^\n]{0,300}\n?){1,8}/;

interface PlainTextProps {
  readonly text: string;
  readonly isFolded?: boolean;
}

/** Shows text without formatting. With `isFolded` it shows the first lines, and a button for the rest. */
export function PlainText({ text: given, isFolded = false }: PlainTextProps): ReactNode {
  const [isOpen, setOpen] = useState(!isFolded);
  const text = given.slice(0, MAX_LENGTH).replace(COLOUR_CODE, '').trimEnd();
  const preview = FIRST_LINES.exec(text)?.[0].trimEnd() ?? '';
  return (
    <>
      <pre>{isOpen ? text : preview}</pre>
      {isOpen && given.length > MAX_LENGTH && (
        <p className="quiet">
          {formatNumber(given.length - MAX_LENGTH)} more characters are only in an export.
        </p>
      )}
      {isFolded && preview !== text && (
        <button className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : 'Show more'}
        </button>
      )}
    </>
  );
}

interface CollapsibleProps {
  readonly className?: string;
  readonly label: ReactNode;
  readonly children: () => ReactNode;
}

/** A section that opens on a click. Its content is rendered only while it is open. */
export function Collapsible({ className, label, children }: CollapsibleProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className={className} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="clip">{label}</summary>
      {isOpen && children()}
    </details>
  );
}
