import type { Page } from '#client';

/** What `useInfiniteQuery` needs to page through any list of the API. */
export const BY_CURSOR = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: ({ next }: Pick<Page<unknown>, 'next'>): string | null => next,
};
