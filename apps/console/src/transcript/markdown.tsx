// Renders untrusted Markdown. HTML is shown as text, and no images or other resources are loaded.

import { memo, type ComponentProps, type ReactNode } from 'react';
import Remark, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Boundary } from '../ui/boundary.js';
import { isCheapToParse } from './markdown-cost.js';
import { PlainText } from '../ui/plain-text.js';

function disableHtml(this: { data(): object }): void {
  const data: { micromarkExtensions?: object[] } = this.data();
  (data.micromarkExtensions ??= []).push({ disable: { null: ['htmlFlow', 'htmlText'] } });
}

export function ExternalLink({
  href = '',
  children,
}: Pick<ComponentProps<'a'>, 'href' | 'children'>): ReactNode {
  if (!/^(https?|mailto):/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: ExternalLink,
  img: ({ src, alt }) => (
    <ExternalLink href={src}>[image{alt && `: ${alt}`}, not loaded]</ExternalLink>
  ),
};

const PLUGINS = [disableHtml, remarkGfm];

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <PlainText text={text} />;
  if (!isCheapToParse(text)) return plain;
  return (
    <Boundary fallback={plain}>
      <div className="markdown" dir="auto">
        <Remark remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </Remark>
      </div>
    </Boundary>
  );
});
