import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { createContext, use, type Context } from 'react';
import { Anabranch, AnabranchError } from '#client';
import { hasScope, type Identity } from './identity.js';

export interface Connection {
  readonly client: Anabranch;
  readonly cache: QueryClient;
  readonly identity: Identity;
}

interface Listeners {
  readonly onUnauthenticated: (reason: string) => void;
  readonly onReachable: (isReachable: boolean) => void;
}

export const hasCode = (error: unknown, code: string): error is AnabranchError =>
  error instanceof AnabranchError && error.code === code;

/** Creates the client and query cache for one identity. Caches are not shared, so no user sees another's data. */
export function connect(
  identity: Identity,
  { onUnauthenticated, onReachable }: Listeners,
): Connection {
  const client = new Anabranch({
    ...identity,
    url: new URL('.', location.href).href,
    retries: 2,
    fetch: async (url, init) => {
      const response = await fetch(url, init).catch((error: unknown) => {
        if (!init.signal?.aborted) onReachable(false);
        throw error;
      });
      onReachable(response.status < 502);
      return response;
    },
  });
  const onError = (error: Error): void => {
    if (hasCode(error, 'unauthenticated')) onUnauthenticated(error.message);
  };
  const cache = new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    // The client does its own retries, and a server on localhost is reachable even when the browser is offline.
    defaultOptions: {
      queries: { retry: false, networkMode: 'always', gcTime: 30_000 },
      mutations: { networkMode: 'always' },
    },
  });
  return { client, cache, identity };
}

export function useRequiredContext<Value>(context: Context<Value | undefined>): Value {
  const value = use(context);
  if (value === undefined) throw new Error('A component is outside its provider.');
  return value;
}

export const ConnectionContext = createContext<Connection | undefined>(undefined);

export const useConnection = (): Connection => useRequiredContext(ConnectionContext);
export const useHasScope = (scope: 'write' | 'approve'): boolean =>
  hasScope(useConnection().identity, scope);
