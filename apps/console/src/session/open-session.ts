// The React context of the open session, and the hooks that read and write it.

import {
  useMutation,
  useQuery,
  useQueryClient,
  type QueryClient,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { createContext, type ReactNode } from 'react';
import type { Checkpoint, Graph, Session } from '#client';
import type { GraphBranch, ListedEffect } from '../answers.js';
import { useRequiredContext } from '../connection/connection.js';

export interface OpenSession {
  readonly session: Session;
  readonly graph: Graph;
  readonly branches: ReadonlyMap<string, GraphBranch>;
  /** The checkpoints with their notes, which those in `graph` lack. */
  readonly checkpoints: readonly Checkpoint[];
  /** The agent's side effects, such as emails to send, that are not finished yet. */
  readonly openEffects: readonly ListedEffect[];
  /** The branch epochs that the user's own restores on this page began. They cause no warning that a branch was rewound. */
  readonly ownEpochs: ReadonlySet<number>;
  readonly onRewound: (epoch: number) => void;
  readonly announce: (notice: ReactNode) => void;
}

export const SessionContext = createContext<OpenSession | undefined>(undefined);

export const useSession = (): OpenSession => useRequiredContext(SessionContext);

/** Returns the cache key of a live query: one that is fetched again after each event of the session. */
export function liveKey(session: Session, ...rest: unknown[]): unknown[] {
  return ['session', session.key, 'live', ...rest];
}

/** Refetches the live queries. Resolves when they reflect everything that happened before this call. */
export async function refreshLive(cache: QueryClient, session: Session): Promise<void> {
  const queryKey = liveKey(session);
  // Invalidating does not restart a query's first fetch, whose result may be stale too, so cancel those first.
  await cache.cancelQueries({ queryKey, predicate: ({ state }) => state.data === undefined });
  await cache.invalidateQueries({ queryKey });
}

/** Returns the cache key of a query about entries or events. Only an erasure changes them, and has them refetched. */
export function immutableKey(session: Session, ...rest: unknown[]): unknown[] {
  return ['session', session.key, 'fixed', ...rest];
}

/** Forgets the entries and events that are cached, and fetches again those that are shown. */
export async function refreshAfterErasure(cache: QueryClient, session: Session): Promise<void> {
  const queryKey = immutableKey(session);
  await cache.cancelQueries({ queryKey });
  cache.removeQueries({ queryKey, type: 'inactive' });
  await cache.invalidateQueries({ queryKey });
}

type Fetcher<Answer> = (session: Session) => Promise<Answer>;

export function useLive<Answer>(
  key: readonly unknown[],
  fetcher: Fetcher<Answer>,
): UseQueryResult<Answer> {
  const { session } = useSession();
  return useQuery({
    queryKey: liveKey(session, ...key),
    queryFn: () => fetcher(session),
    gcTime: 0,
  });
}

/** Fetches data that only an erasure changes. With `keepPrevious`, the previous key's data is shown while the next loads. */
export function useImmutable<Answer>(
  key: readonly unknown[],
  fetcher: Fetcher<Answer>,
  { enabled = true, keepPrevious = false } = {},
): UseQueryResult<Answer> {
  const { session } = useSession();
  return useQuery<Answer>({
    queryKey: immutableKey(session, ...key),
    queryFn: () => fetcher(session),
    staleTime: Infinity,
    enabled,
    placeholderData: (last) => (keepPrevious ? last : undefined),
  });
}

/** Sends a write and then refreshes the live queries, so `onDone` runs when the page already shows the result. */
export function useWrite<Answer, Input = void>(
  write: (session: Session, input: Input) => Promise<Answer>,
  onDone?: (answer: Answer) => void,
): UseMutationResult<Answer, Error, Input> {
  const { session } = useSession();
  const cache = useQueryClient();
  return useMutation({
    mutationFn: async (input: Input) => {
      try {
        return await write(session, input);
      } finally {
        await refreshLive(cache, session);
      }
    },
    onSuccess: (answer) => onDone?.(answer),
  });
}
