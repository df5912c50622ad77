import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Problem, type JobId, type SessionDetails } from '#domain';
import type { EventFeed } from '#repository';
import { Database } from '#sqlite';
import { CATALOG_VERSION, CLEAR, project, SCHEMA } from './catalog-projection.js';

export interface SessionSummary {
  readonly key: string;
  readonly details: SessionDetails;
  readonly revision: number;
  readonly updatedAt: string;
}

export interface SessionFilter {
  readonly prefix?: string;
  readonly label?: string;
  /** The key after which the page starts. */
  readonly after?: string;
  readonly limit: number;
}

export interface Deletion {
  readonly key: string;
  readonly revision: number;
}

/** Above every byte of UTF-8. */
const END_OF_PREFIX = Buffer.from([0xff]);

const keyFrom = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

/** What no single stream can answer: which sessions there are, and what work is unfinished. */
export class Catalog {
  private constructor(
    private readonly database: Database,
    private readonly feed: EventFeed,
    private readonly file: string,
  ) {}

  static async open(folder: string, feed: EventFeed): Promise<Catalog> {
    const file = join(folder, `catalog-${CATALOG_VERSION}.db`);
    try {
      const database = await Database.open(file, { synchronous: 'NORMAL' });
      await database.whenUnlocked(() => database.exec(SCHEMA));
      return new Catalog(database, feed, file);
    } catch (error) {
      throw failure(file, error);
    }
  }

  /** In the order of their keys. */
  async sessions({
    prefix = '',
    label,
    after = '',
    limit,
  }: SessionFilter): Promise<SessionSummary[]> {
    type Row = { key: Uint8Array; details: string; revision: number; updated: string };
    const end = Buffer.concat([Buffer.from(prefix), END_OF_PREFIX]);
    const term = label === undefined ? null : JSON.stringify(label);
    const rows = await this.query(() =>
      this.database
        .sql<Row>(
          `SELECT key, details, revision, updated FROM sessions
           WHERE key >= max(CAST(? AS BLOB), CAST(? AS BLOB)) AND key != CAST(? AS BLOB) AND key < ?
             AND (? IS NULL OR EXISTS (SELECT 1 FROM labels WHERE stream = sessions.stream AND label = ?))
           ORDER BY key LIMIT ?`,
        )
        .all(prefix, after, after, end, term, term, limit),
    );
    return rows.map(({ key, details, revision, updated }) => ({
      key: keyFrom(key),
      details: JSON.parse(details) as SessionDetails,
      revision,
      updatedAt: updated,
    }));
  }

  async jobsNeedingWorkers(): Promise<{ key: string; job: JobId }[]> {
    const sql = 'SELECT key, id FROM jobs JOIN sessions USING (stream)';
    const rows = await this.query(() =>
      this.database.sql<{ key: Uint8Array; id: string }>(sql).all(),
    );
    return rows.map(({ key, id }) => ({ key: keyFrom(key), job: id }));
  }

  /** Deletions whose data may still be in the log. */
  async unpurgedDeletions(): Promise<Deletion[]> {
    const sql = 'SELECT key, revision FROM purges';
    const rows = await this.query(() =>
      this.database.sql<{ key: Uint8Array; revision: number }>(sql).all(),
    );
    return rows.map(({ key, revision }) => ({ key: keyFrom(key), revision }));
  }

  async markPurged({ key, revision }: Deletion): Promise<void> {
    await this.query(() => {
      const sql = 'DELETE FROM purges WHERE key = ? AND revision <= ?';
      this.database.sql(sql).run(Buffer.from(key), revision);
      this.database.emptyWriteAheadLog();
    });
  }

  close(): void {
    this.database.close();
  }

  /** Every answer first takes in what the log holds, so it sees every acknowledged command. */
  private async query<Result>(work: () => Result): Promise<Result> {
    try {
      while (!(await this.takeInPage())) await nextTurn();
      return await this.database.whenUnlocked(work);
    } catch (error) {
      throw failure(this.file, error);
    }
  }

  private cursor(): string | undefined {
    const sql = 'SELECT cursor FROM progress';
    return this.database.sql<{ cursor: string | null }>(sql).get()?.cursor ?? undefined;
  }

  /** True once the catalog has reached the end of the log. */
  private async takeInPage(): Promise<boolean> {
    const from = await this.database.whenUnlocked(() => this.cursor());
    const { events, cursor, atEnd, restarted } = await this.feed.after(from);
    if (cursor === from && !restarted) return atEnd;

    return this.database.transaction(() => {
      // Another request or process has taken in these events meanwhile.
      if (this.cursor() !== from) return false;
      if (restarted) this.database.exec(CLEAR);
      for (const event of events) project(this.database, event);
      this.database.sql('INSERT OR REPLACE INTO progress VALUES (1, ?)').run(cursor ?? null);
      return atEnd;
    });
  }
}

function failure(file: string, error: unknown): Problem {
  if (error instanceof Problem) return error;
  return new Problem(
    'unavailable',
    `Cannot use ${file}: ${(error as Error).message}. If this lasts, stop Anabranch and delete that file: it is rebuilt from the log.`,
  );
}
