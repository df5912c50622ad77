import { getHeapStatistics } from 'node:v8';
import { LRUCache } from 'lru-cache';

/** The places that hold the objects of one page. */
type Page = readonly { content: unknown }[];

export interface PageLimits {
  readonly pageCacheBytes: number;
  /** The higher limit within one turn of the event loop. A large merge passes over the same pages many times in a row. */
  readonly pageBurstBytes: number;
}

/** A share of Node's heap limit, up to `mostMiB`. */
export const shareOfHeap = (share: number, mostMiB: number): number =>
  Math.min(Math.floor(getHeapStatistics().heap_size_limit * share), mostMiB * 2 ** 20);

export const PAGE_LIMITS: PageLimits = {
  pageCacheBytes: shareOfHeap(1 / 10, 48),
  pageBurstBytes: shareOfHeap(1 / 4, 512),
};

/** The pages in memory, of all sessions. The one that was read first is dropped first. */
export class PageCache {
  private readonly pages: LRUCache<Page, true>;
  private shrinking: NodeJS.Immediate | undefined;

  constructor(private readonly limits: PageLimits) {
    this.pages = new LRUCache({
      maxSize: limits.pageBurstBytes,
      dispose: (_, page) => page.forEach((slot) => (slot.content = undefined)),
    });
  }

  add(page: Page, bytes: number): void {
    this.pages.set(page, true, { size: Math.min(bytes, this.limits.pageBurstBytes) });
    if (this.isOverLimit()) this.shrinking ??= setImmediate(() => this.shrink());
  }

  private isOverLimit(): boolean {
    return this.pages.calculatedSize > this.limits.pageCacheBytes;
  }

  private shrink(): void {
    this.shrinking = undefined;
    while (this.isOverLimit()) this.pages.pop();
  }
}
