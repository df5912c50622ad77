// Shows a summary as plain text, with links to the entries that it cites. Markdown would garble quoted commands.

import type { ReactNode } from 'react';
import { Link, type Route } from '../ui/route.js';
import { PlainText } from '../ui/plain-text.js';

const MAX_LENGTH = 100_000;
const CITED = /\b(e\d+)\b(?<=[[(](?:see |e\d+|and |to |[ ,;–-]){1,40})/;
const HEADING = /^[^\s-].{0,60}:$|^#+ /;

interface Props {
  readonly text: string;
  readonly routeTo: (entry: string) => Route;
}

export function Summary({ text, routeTo }: Props): ReactNode {
  if (text.length > MAX_LENGTH) return <PlainText text={text} />;
  return (
    <div className="summary-text" dir="auto">
      {text.split('\n').map((line, at) => (
        <p
          key={at}
          className={HEADING.test(line) ? 'strong' : /^(- | {2})/.test(line) ? 'item' : undefined}
        >
          {line.split(CITED).map((piece, index) =>
            index % 2 === 0 ? (
              piece
            ) : (
              <Link key={index} className="entry" to={routeTo(piece)}>
                {piece}
              </Link>
            ),
          )}
        </p>
      ))}
    </div>
  );
}
