import { includes } from '#access';
import { entryId, type BodyLocation, type Role } from '#domain';
import { batchesOf, letOthersRun, runSteps, type BodyReader } from '#session-store';
import type { TextKind } from './changes.js';
import { shardOf, tableOf, type IndexFile } from './index-file.js';
import type { Query } from './query.js';
import { sourceWithin, type Reach, type Source } from './reach.js';
import { snippetOf, type Snippet } from './snippets.js';
import { bodiesOf, readOrSkip, type KeyedText } from './stored-texts.js';
import { copiesOf, passagesMatch, textAt, textIn, type TextRow } from './tables.js';
import { Expressions, LONG_TIER, TIERS, type TermFilter } from './terms.js';

const MOST_ROWS_AT_ONCE = 512;

/** A hit's place in the ranking. It tells nothing about other sessions, and means the same to every instance. */
export interface Place extends BodyLocation {
  readonly tier: number;
  readonly key: string;
}

export interface Search extends TermFilter {
  readonly since: number;
  readonly until: number;
  readonly after?: Place;
  readonly limit: number;
  /** Set if only a part of each session is searched. Undefined from it means none of that session. */
  readonly reachOf?: (key: string) => Promise<Reach | undefined>;
}

export interface Hit extends Snippet, Source {
  readonly place: Place;
  readonly kind: TextKind;
  readonly checkpoint: string | null;
  readonly role: Role | null;
  readonly failed: boolean;
  readonly time: number;
  readonly dataRules: string[];
}

type KeyedRow = TextRow & { readonly key: string };
type Row = KeyedRow & { readonly dataRules: string };
type Candidate<Found> = KeyedText & Source & { readonly row: Found };

/** Runs one search. The index suggests texts, the best tier first and the newest first within it, and each is then read. */
export class Finder {
  private readonly hits: Hit[] = [];
  private readonly expressions: Expressions;
  /** The long texts that have been looked at, since each of their passages can match. */
  private readonly seen = new Set<string>();

  constructor(
    private readonly file: IndexFile,
    private readonly bodies: BodyReader,
    private readonly query: Query,
    private readonly search: Search,
  ) {
    this.expressions = new Expressions(query, search);
  }

  async find(): Promise<Hit[]> {
    const { after, limit } = this.search;
    const resumeAt = after && (await this.idOf(after));
    const shards = await this.shardsInTime();
    for (const tier of TIERS.filter((one) => one <= (after?.tier ?? Infinity))) {
      const below = (tier === after?.tier ? resumeAt : undefined) ?? Number.MAX_SAFE_INTEGER;
      for (const shard of shards.filter(({ id }) => id <= shardOf(below))) {
        shard.hasMatch ??= await this.hasMatch(shard.id);
        if (shard.hasMatch) await this.searchShard(shard.id, tier, below);
        if (this.hits.length >= limit) return this.hits.slice(0, limit);
      }
    }
    return this.hits;
  }

  /**
   * Finds the row of the previous page's last hit, below which this page starts. If that hit has been deleted, there is
   * none, and its tier is listed again from the start. The same goes for a hit that the caller may not read, so that a
   * made-up cursor cannot tell whether a text exists.
   */
  private async idOf({ key, ...body }: Place): Promise<number | undefined> {
    if (!includes(this.search.keys, key)) return undefined;
    const row = await this.file.read((database) => textAt(database, key, body));
    return row && (await this.withinReach([{ ...row, key }]))[0]?.row.id;
  }

  private shardsInTime(): Promise<{ id: number; hasMatch?: boolean }[]> {
    const { since, until } = this.search;
    const sql = 'SELECT id FROM shards WHERE latest >= ? AND earliest <= ? ORDER BY id DESC';
    return this.file.read((database) => database.sql<{ id: number }>(sql).all(since, until));
  }

  private async hasMatch(shard: number): Promise<boolean> {
    await letOthersRun();
    const sql = `SELECT 1 FROM ${tableOf(shard)} (?)`;
    return this.file.read(
      (database) => database.sql<object>(sql).get(this.expressions.any) !== undefined,
    );
  }

  private async searchShard(shard: number, tier: number, start: number): Promise<void> {
    const { keys, since, until, failed, limit } = this.search;
    // Without the casts, FTS5 would not seek to the rowid, and SQLite would compile the statement for each limit.
    const sql = `
      SELECT texts.*, key, dataRules
      FROM ${tableOf(shard)} (?) AS terms
      CROSS JOIN texts ON texts.id = terms.rowid CROSS JOIN sessions ON sessions.id = session
      WHERE terms.rowid < CAST(? AS INTEGER) AND entry IS NOT NULL AND time BETWEEN ? AND ? AND failed <= ?
        AND instr(key, ?) = 1
      ORDER BY terms.rowid DESC LIMIT CAST(? AS INTEGER)`;
    const [match, mayHaveFailed] = [this.expressions.inTier(tier), Number(failed ?? true)];
    for (let [below, count] = [start, limit - this.hits.length]; this.hits.length < limit;) {
      const rows = await this.file.read((database) =>
        database.sql<Row>(sql).all(match, below, since, until, mayHaveFailed, keys.start, count),
      );
      await this.check(rows, tier);
      await letOthersRun();
      if (rows.length < count) return;
      [below, count] = [rows.at(-1)?.id ?? 0, Math.min(4 * count, MOST_ROWS_AT_ONCE)];
    }
  }

  private async check(rows: readonly Row[], tier: number): Promise<void> {
    const { keys, limit } = this.search;
    const wanted: Row[] = [];
    for (const row of rows) {
      if (includes(keys, row.key) && (tier !== LONG_TIER || (await this.isWorthReading(row))))
        wanted.push(row);
    }
    const candidates = await this.withinReach(wanted);
    for (const batch of batchesOf(candidates, ({ text }) => [text.body])) {
      const bodies = await bodiesOf(this.bodies, batch);
      for (const { key, text, entry, branch, row } of batch) {
        if (this.hits.length >= limit) return;
        const readable = readOrSkip(bodies.get(text), text);
        const snippet = await runSteps(snippetOf(readable.text, this.query));
        if (!snippet) continue;
        const { kind, role, failed, time } = text;
        this.hits.push({
          place: { tier, key, revision: row.revision, offset: row.offset },
          entry,
          branch,
          kind,
          checkpoint: kind === 'notes' ? row.name : null,
          role,
          failed,
          time,
          ...snippet,
          dataRules: JSON.parse(row.dataRules) as string[],
        });
      }
    }
  }

  /** Whether a passage is the first that was found of its long text, and that text has the query's other words too. */
  private async isWorthReading(row: Row): Promise<boolean> {
    const name = `${row.session}.${row.revision}.${row.offset}`;
    if (this.seen.has(name)) return false;
    this.seen.add(name);
    await letOthersRun();
    return this.file.read((database) => passagesMatch(database, row, this.expressions.inPassages));
  }

  private async withinReach<Found extends KeyedRow>(rows: Found[]): Promise<Candidate<Found>[]> {
    const { reachOf } = this.search;
    const copies =
      reachOf && (await this.file.read((database) => rows.map((row) => copiesOf(database, row))));
    const candidates: Candidate<Found>[] = [];
    for (const [at, row] of rows.entries()) {
      const [{ key }, text] = [row, textIn(row)];
      if (text.entry === null) continue;
      const reach = await reachOf?.(key);
      const source = reachOf
        ? reach && sourceWithin(reach, text, copies?.[at] ?? [])
        : { entry: entryId(text.entry), branch: text.branch };
      if (source) candidates.push({ key, text, row, ...source });
    }
    return candidates;
  }
}
