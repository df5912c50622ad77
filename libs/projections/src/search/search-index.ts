import { existsSync } from 'node:fs';
import type { BodyReader, EventFeed } from '#session-store';
import { Follower, Moved, stopping } from '../following/follower.js';
import { pathOf, preparePath } from '../following/projection-file.js';
import type { FileName, ProjectionOptions } from '../following/projection-file.js';
import { Finder, type Hit, type Search } from './finder.js';
import { INDEX_VERSION, IndexFile, progressIn, shardsIn, type Progress } from './index-file.js';
import { Pace } from './pace.js';
import { PageIndexer } from './page-indexer.js';
import { purge, rewriteShard } from './purge.js';
import { parseQuery } from './query.js';

/** On a busy server, indexing in the background starts this much later, so that it works in fewer and larger steps. */
const LONGEST_DELAY_MS = 3000;

interface Step {
  readonly file: IndexFile;
  readonly progress: Progress;
  readonly atEnd: boolean;
}

/**
 * The full-text index of all sessions, in a SQLite file that follows the log. Any process that shares the data folder
 * may update it. It is not part of the catalog, so that lists of sessions never wait for it.
 */
export class SearchIndex {
  private opening: Promise<IndexFile> | undefined;
  private isClosed = false;
  private purging: Promise<unknown> = Promise.resolve();
  /** The shards before this one are full, and this process has seen that each is one segment. */
  private firstOpenShard = 0;
  private readonly pace = new Pace();
  private readonly follower: Follower<Step>;

  constructor(
    private readonly feed: EventFeed,
    private readonly bodies: BodyReader,
    private readonly options: ProjectionOptions,
  ) {
    this.follower = new Follower(feed, 'search index', () => this.indexNextPage());
  }

  /** Finds the best hits among all that was acknowledged before the call. */
  async find(typed: string, search: Search): Promise<Hit[]> {
    const query = parseQuery(typed);
    if (query.length === 0) return [];
    const find = async ({ file, progress }: Step): Promise<Hit[]> => {
      const hits = await new Finder(file, this.bodies, query, search).find();
      if ((await file.read(progressIn)).build !== progress.build) throw new Moved();
      return hits;
    };
    return this.pace.hurry(() => this.follower.query(find, this.options.maxWaitMs));
  }

  /** Catches up with the log and tidies the index, giving way to other work. */
  async keepUp(): Promise<void> {
    await this.pace.whileBusy(performance.now() + LONGEST_DELAY_MS);
    await this.follower.query(async ({ file }) => {
      await this.purgeInTurn(file);
      const last = Math.max(0, ...(await file.read(shardsIn)));
      this.pace.begin();
      for (; this.firstOpenShard < last; this.firstOpenShard++)
        await rewriteShard(file, this.firstOpenShard, () => this.pace.rest());
    }, Infinity);
  }

  /** When this resolves, the index's files have no word of a session that was deleted, or a text that was erased, before the call. */
  async purge(): Promise<void> {
    if (!(await this.exists())) return;
    await this.pace.hurry(() =>
      this.follower.query(({ file }) => this.purgeInTurn(file), Infinity),
    );
  }

  async clear(): Promise<void> {
    if (!(await this.exists())) return;
    this.firstOpenShard = 0;
    await (await this.file()).clear().catch((error: unknown) => {
      // The file was damaged, and is gone.
      if (!(error instanceof Moved)) throw error;
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    (await this.opening?.catch(() => undefined))?.close();
  }

  /** Purges run one at a time. One that has waited usually finds that its work is done. */
  private purgeInTurn(file: IndexFile): Promise<void> {
    const run = this.purging.then(() => purge(file));
    this.purging = run.catch(() => undefined);
    return run;
  }

  private async name(): Promise<FileName> {
    return { kind: 'search', version: INDEX_VERSION, identity: await this.feed.identity() };
  }

  private async exists(): Promise<boolean> {
    return this.opening !== undefined || existsSync(pathOf(this.options.folder, await this.name()));
  }

  private async file(): Promise<IndexFile> {
    for (;;) {
      if (this.isClosed) throw stopping();
      const opening = (this.opening ??= this.open());
      let file: IndexFile | undefined;
      try {
        file = await opening;
        if (file.isCurrent()) return file;
        this.firstOpenShard = 0;
      } finally {
        if (!file?.isCurrent() && this.opening === opening) this.opening = undefined;
      }
    }
  }

  private async open(): Promise<IndexFile> {
    return IndexFile.open(await preparePath(this.options, await this.name()));
  }

  private async indexNextPage(): Promise<Step> {
    this.pace.begin();
    const file = await this.file();
    let progress = await file.read(progressIn);
    const page = await this.feed.after(progress.cursor);
    if (page.restarted) {
      await this.clear();
      throw new Moved();
    }
    if (page.cursor !== progress.cursor)
      progress = await new PageIndexer(file, this.bodies, progress, () => this.pace.rest()).index(
        page,
      );
    return { file, progress, atEnd: page.atEnd };
  }
}
