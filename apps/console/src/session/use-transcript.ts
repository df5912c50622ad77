import { useQueries, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useId } from 'react';
import type { Passage, TranscriptPage } from '../answers.js';
import { immutableKey, useImmutable, useSession } from './open-session.js';

const PAGE = 40;

/** Fetches a transcript's length and size without its messages, and the point at which it diverges from the ref `against`. */
export function useOutline(head: string, against?: string): UseQueryResult<TranscriptPage> {
  return useImmutable(
    ['outline', head, against],
    (session) => session.transcript({ ref: head, against, limit: 0 }),
    { keepPrevious: true },
  );
}

/** Loads the pages that hold the positions from `first` to `last`, and no others. */
export function usePages(
  head: string,
  first: number,
  last: number,
): { at: (position: number) => Passage | undefined; error: Error | undefined } {
  const { session } = useSession();
  const cache = useQueryClient();
  const list = useId();
  const firstPage = Math.floor(Math.max(0, first) / PAGE);
  const length = Math.max(0, Math.floor(last / PAGE) - firstPage + 1);
  const pages = useQueries({
    queries: Array.from({ length }, (_, at) => {
      const start = (firstPage + at) * PAGE;
      const family = immutableKey(session, 'page', list, start);
      return {
        queryKey: [...family, head],
        queryFn: () => session.transcript({ ref: head, start, limit: PAGE }),
        staleTime: Infinity,
        // While a page is fetched again for a new head, keep showing its previous version.
        placeholderData: () =>
          cache
            .getQueriesData<TranscriptPage>({ queryKey: family })
            .findLast(([, data]) => data)?.[1],
      };
    }),
  });
  return {
    at: (position) => pages[Math.floor(position / PAGE) - firstPage]?.data?.items[position % PAGE],
    error: pages.find(({ error }) => error)?.error ?? undefined,
  };
}
