// Markdown from anybody. Markup is shown as the text that it is, and nothing is loaded.

import type { Root } from 'mdast';
import { findAndReplace } from 'mdast-util-find-and-replace';
import { Component, createContext, memo, use, type ComponentProps, type ReactNode } from 'react';
import Remark, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Link, type Place } from '../shell/place.js';
import { Plain } from './plain.js';

/** Parsing some texts takes time by the square of their length. */
const LONGEST = 20_001;
const CITED = /(?<=[[(][^[\]()\n]{0,200})\be\d+\b/g;
const TO_ENTRY = '#entry-';

/** Where a citation leads. Without it, `[e12]` is only text. */
export const CitationContext = createContext<((entry: string) => Place) | undefined>(undefined);

function withoutMarkup(this: { data(): object }): void {
  const data: { micromarkExtensions?: object[] } = this.data();
  (data.micromarkExtensions ??= []).push({ disable: { null: ['htmlFlow', 'htmlText'] } });
}

const withCitations = () => (tree: Root) =>
  findAndReplace(
    tree,
    [
      CITED,
      (value: string) => ({
        type: 'link',
        url: TO_ENTRY + value,
        children: [{ type: 'text', value }],
      }),
    ],
    { ignore: ['link', 'linkReference'] },
  );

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

function Anchor({ href, children }: ComponentProps<'a'>): ReactNode {
  const placeOf = use(CitationContext);
  if (!placeOf || !href?.startsWith(TO_ENTRY)) return <Outward href={href}>{children}</Outward>;
  return (
    <Link className="entry" to={placeOf(href.slice(TO_ENTRY.length))}>
      {children}
    </Link>
  );
}

const COMPONENTS: Components = {
  a: Anchor,
  img: ({ src, alt }) => <Outward href={src}>[image{alt && `: ${alt}`}, not loaded]</Outward>,
};

const PLUGINS = [withoutMarkup, remarkGfm];
const CITING_PLUGINS = [...PLUGINS, withCitations];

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
  const plugins = use(CitationContext) ? CITING_PLUGINS : PLUGINS;
  if (text.length > LONGEST) return <Plain text={text} />;
  return (
    <OrPlain text={text}>
      <div className="markdown" dir="auto">
        <Remark remarkPlugins={plugins} components={COMPONENTS}>
          {text}
        </Remark>
      </div>
    </OrPlain>
  );
});
