import type { ReactNode } from 'react';
import type { Page } from '#client';

/** The options with which `useInfiniteQuery` pages through any list of the API. */
export const BY_CURSOR = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: ({ next }: Pick<Page<unknown>, 'next'>): string | null => next,
};

interface Pages {
  readonly hasNextPage: boolean;
  readonly fetchNextPage: () => Promise<unknown>;
}

export function ShowMore({ of }: { of: Pages }): ReactNode {
  return (
    of.hasNextPage && (
      <button className="more" onClick={() => void of.fetchNextPage()}>
        Show more
      </button>
    )
  );
}
