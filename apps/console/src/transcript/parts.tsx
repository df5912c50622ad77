import type { ReactNode } from 'react';
import type { Part } from '../answers.js';
import { indentedText } from '../ui/exact-json.js';
import { Markdown, Outward } from './markdown.js';
import { Fold, Plain } from '../ui/plain-text.js';

const INLINE_IMAGE = /^data:image\/(png|jpeg|gif|webp)[;,]/i;

function Media({ kind, url }: Extract<Part, { type: 'media' }>): ReactNode {
  if (url !== null && INLINE_IMAGE.test(url)) return <img src={url} alt="An attached image" />;
  const isRemote = url !== null && /^https?:/i.test(url);
  return (
    <p className="quiet">
      {isRemote ? (
        <Outward href={url}>[{kind} at another address, not loaded]</Outward>
      ) : (
        `[${kind}]`
      )}
    </p>
  );
}

const Tool = ({ name, gist }: { name: string; gist: string }): ReactNode => (
  <>
    <bdi className="tool-name">{name}</bdi> <bdi>{gist}</bdi>
  </>
);

interface Props {
  readonly part: Part;
  /** It is not prose, but such as a tool's output or a pasted file. */
  readonly isOutput?: boolean;
}

export function PartView({ part, isOutput }: Props): ReactNode {
  switch (part.type) {
    case 'text':
      return isOutput ? <Plain text={part.text} isFolded /> : <Markdown text={part.text} />;
    case 'reasoning':
      return (
        <Fold className="reasoning" label="Reasoning">
          {() =>
            part.text.trim() ? <Markdown text={part.text} /> : <p>Its provider has encrypted it.</p>
          }
        </Fold>
      );
    case 'media':
      return <Media {...part} />;
    case 'other':
      return (
        <Fold className="call" label={<bdi>{part.name}</bdi>}>
          {() => <Plain text={indentedText(part.text)} />}
        </Fold>
      );
    case 'call':
      return (
        <Fold className="call" label={<Tool {...part} />}>
          {() => <Plain text={indentedText(part.input)} />}
        </Fold>
      );
    case 'result':
      return (
        <div className={part.failed ? 'result failed' : 'result'}>
          <p className="clip">
            {part.failed && <span className="tag danger">error</span>}{' '}
            {part.call ? <Tool {...part.call} /> : 'A result without a call'}
          </p>
          {part.parts.map((inner, at) => (
            <PartView key={at} part={inner} isOutput />
          ))}
        </div>
      );
  }
}
