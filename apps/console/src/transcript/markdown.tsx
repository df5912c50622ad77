// Markdown from anybody. Markup is shown as the text that it is, and nothing is loaded.

import { Component, memo, type ComponentProps, type ReactNode } from 'react';
import Remark, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Plain } from './plain.js';

/** Parsing some texts takes time by the square of their length. */
const LONGEST = 20_001;

function withoutMarkup(this: { data(): object }): void {
  const data: { micromarkExtensions?: object[] } = this.data();
  (data.micromarkExtensions ??= []).push({ disable: { null: ['htmlFlow', 'htmlText'] } });
}

export function Outward({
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
  a: Outward,
  img: ({ src, alt }) => <Outward href={src}>[image{alt && `: ${alt}`}, not loaded]</Outward>,
};

const PLUGINS = [withoutMarkup, remarkGfm];

/** Thousands of nested quotes overflow the stack, which must not take the page with it. */
class OrPlain extends Component<{ text: string; children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    return this.state.hasFailed ? <Plain text={this.props.text} /> : this.props.children;
  }
}

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  if (text.length > LONGEST) return <Plain text={text} />;
  return (
    <OrPlain text={text}>
      <div className="markdown" dir="auto">
        <Remark remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </Remark>
      </div>
    </OrPlain>
  );
});
