// The session that is open, and the two kinds of question that views ask about it.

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
  /** With their notes, which the graph lacks. */
  readonly checkpoints: readonly Checkpoint[];
  /** Those that have not come to an end. */
  readonly openEffects: readonly ListedEffect[];
  /** Rewinds that were made from this page, which leave no pane stale. */
  readonly ownEpochs: ReadonlySet<number>;
  readonly onRewound: (epoch: number) => void;
  readonly announce: (notice: ReactNode) => void;
}

export const SessionContext = createContext<OpenSession | undefined>(undefined);

export const useSession = (): OpenSession => useRequiredContext(SessionContext);

/** Asked again after each event of the session. */
export function liveKey(session: Session, ...rest: unknown[]): unknown[] {
  return ['session', session.key, 'live', ...rest];
}

/** Resolves when the live queries show all that had happened when it was called. */
export async function refreshLive(cache: QueryClient, session: Session): Promise<void> {
  const queryKey = liveKey(session);
  // Invalidating starts a fetch again unless it is the query's first, whose answer may be too old as well.
  await cache.cancelQueries({ queryKey, predicate: ({ state }) => state.data === undefined });
  await cache.invalidateQueries({ queryKey });
}

/** About entries or events, which never change. */
export function immutableKey(session: Session, ...rest: unknown[]): unknown[] {
  return ['session', session.key, 'fixed', ...rest];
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

/** With `keepsLast`, the answer to the last key stands in while the next is on its way. */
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

/** `onDone` is called once the page shows what was written. */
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
