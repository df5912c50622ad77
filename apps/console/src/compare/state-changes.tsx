import type { ReactNode } from 'react';
import type { Diff } from '#client';
import { Collapsible, PlainText } from '../ui/plain-text.js';
import { indented } from '../ui/exact-json.js';

const brief = (value: unknown): string =>
  value === null ? 'not set' : JSON.stringify(value).slice(0, 80);

const whole = (value: unknown): string => (typeof value === 'string' ? value : indented(value));

export function StateChanges({ changes }: { changes: Diff['to']['stateChanges'] }): ReactNode {
  return changes.map(({ field, from, to }) => (
    <Collapsible
      key={field}
      className="call"
      label={
        <>
          <bdi className="tool-name">{field}</bdi> <del>{brief(from)}</del> → <ins>{brief(to)}</ins>
        </>
      }
    >
      {() => (
        <div className="before-after">
          <div>
            <PlainText text={whole(from)} />
          </div>
          <div>
            <PlainText text={whole(to)} />
          </div>
        </div>
      )}
    </Collapsible>
  ));
}
