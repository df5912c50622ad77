import type { ReactNode } from 'react';
import type { Part } from '../answers.js';
import { indentedText } from '../ui/exact-json.js';
import { Markdown, ExternalLink } from './markdown.js';
import { Collapsible, PlainText } from '../ui/plain-text.js';

const INLINE_IMAGE = /^data:image\/(png|jpeg|gif|webp)[;,]/i;

function Media({ kind, url }: Extract<Part, { type: 'media' }>): ReactNode {
  if (url !== null && INLINE_IMAGE.test(url)) return <img src={url} alt="An attached image" />;
  const isRemote = url !== null && /^https?:/i.test(url);
  return (
    <p className="quiet">
      {isRemote ? (
        <ExternalLink href={url}>[{kind} at another address, not loaded]</ExternalLink>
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
  /** True for text that should not be rendered as Markdown, such as a tool's output or a pasted file. */
  readonly isOutput?: boolean;
}

export function PartView({ part, isOutput }: Props): ReactNode {
  switch (part.type) {
    case 'text':
      return isOutput ? <PlainText text={part.text} isFolded /> : <Markdown text={part.text} />;
    case 'reasoning':
      return (
        <Collapsible className="reasoning" label="Reasoning">
          {() =>
            part.text.trim() ? <Markdown text={part.text} /> : <p>Its provider has encrypted it.</p>
          }
        </Collapsible>
      );
    case 'media':
      return <Media {...part} />;
    case 'other':
      return (
        <Collapsible className="call" label={<bdi>{part.name}</bdi>}>
          {() => <PlainText text={indentedText(part.text)} />}
        </Collapsible>
      );
    case 'call':
      return (
        <Collapsible className="call" label={<Tool {...part} />}>
          {() => <PlainText text={indentedText(part.input)} />}
        </Collapsible>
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
