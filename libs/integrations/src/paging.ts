import type { Page } from '#client';

type ReadPage<Item> = (paging: { limit: number; cursor?: string }) => Promise<Page<Item>>;

export async function* itemsOf<Item>(read: ReadPage<Item>): AsyncGenerator<Item> {
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page: Page<Item> = await read({ limit: 1000, cursor });
    yield* page.items;
    cursor = page.next;
  }
}

export async function readAll<Item>(read: ReadPage<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of itemsOf(read)) items.push(item);
  return items;
}
