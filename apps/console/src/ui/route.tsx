// The router. All navigation state is in the URL's query string, where a key or a ref can contain any character.

import { useMemo, useSyncExternalStore, type ComponentProps, type ReactNode } from 'react';

type Field =
  | 'session'
  | 'view'
  | 'search'
  | 'ref'
  /** The entry to scroll to. */
  | 'at'
  | 'other'
  /** A merge's sources, separated by spaces, which names cannot contain. */
  | 'from'
  | 'job'
  | 'epoch'
  | 'revision'
  | 'actor'
  | 'type'
  | 'branch'
  | 'since'
  | 'until';

export type Route = Readonly<Partial<Record<Field, string>>>;

function hrefOf(route: Route): string {
  const query = new URLSearchParams(Object.entries(route).filter(([, value]) => value));
  return query.size > 0 ? `?${query.toString()}` : './';
}

export function navigate(route: Route, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', hrefOf(route));
  dispatchEvent(new PopStateEvent('popstate'));
}

function subscribe(onChange: () => void): () => void {
  addEventListener('popstate', onChange);
  return () => removeEventListener('popstate', onChange);
}

export function useRoute(): Route {
  const query = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(
    () => Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value)),
    [query],
  );
}

type LinkProps = ComponentProps<'a'> & { readonly to: Route; readonly replace?: boolean };

export function Link({ to, replace, ...rest }: LinkProps): ReactNode {
  return (
    <a
      {...rest}
      href={hrefOf(to)}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        navigate(to, { replace });
      }}
    />
  );
}
