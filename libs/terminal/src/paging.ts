import type { Page } from '#client';

const MAX_PAGE_SIZE = 1000;

export interface ListOptions {
  readonly limit?: number;
  readonly cursor?: string;
}

export type FetchPage<Item> = (page: ListOptions) => Promise<Page<Item>>;

export async function* pagesOf<Item>(
  { limit = Infinity, cursor }: ListOptions,
  fetchPage: FetchPage<Item>,
): AsyncGenerator<Page<Item>> {
  let [next, left] = [cursor, limit];
  do {
    const page = await fetchPage({ limit: Math.min(left, MAX_PAGE_SIZE), cursor: next });
    yield page;
    left -= page.items.length;
    next = page.next ?? undefined;
  } while (next !== undefined && left > 0);
}

export async function all<Item>(fetchPage: FetchPage<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pagesOf({}, fetchPage)) items.push(...page.items);
  return items;
}
