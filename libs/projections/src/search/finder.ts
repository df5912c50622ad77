import { includes } from '#access';
import { entryId, type EntryId, type Role } from '#domain';
import { batchesOf, letOthersRun, runSteps, type BodyReader } from '#session-store';
import type { Database } from '#sqlite';
import { Moved } from '../following/follower.js';
import type { BodyLocation, TextKind } from './changes.js';
import { progressIn, shardOf, tableOf, type IndexFile } from './index-file.js';
import { readOrSkip } from './page-indexer.js';
import type { Query } from './query.js';
import { entryWithin, type Reach } from './reach.js';
import { snippetOf, type Snippet } from './snippets.js';
import { bodiesOf, type KeyedText } from './stored-texts.js';
import { textAt, textIn, type TextRow } from './tables.js';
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

export interface Hit extends Snippet {
  readonly place: Place;
  readonly entry: EntryId;
  readonly branch: string;
  readonly kind: TextKind;
  readonly checkpoint: string | null;
  readonly role: Role | null;
  readonly failed: boolean;
  readonly time: number;
  readonly dataRules: string[];
}

type Row = TextRow & { readonly key: string; readonly dataRules: string };

interface Candidate extends KeyedText {
  readonly entry: EntryId;
  readonly branch: string;
}

/** Runs one search. The index suggests texts, the best tier first and the newest first within it, and each is then read. */
export class Finder {
  private readonly hits: Hit[] = [];
  private readonly expressions: Expressions;
  /** The long texts that have been looked at, since each of their passages can match. */
  private readonly seen = new Set<string>();

  constructor(
    private readonly index: { file: IndexFile; build: string },
    private readonly bodies: BodyReader,
    private readonly query: Query,
    private readonly search: Search,
  ) {
    this.expressions = new Expressions(query, search);
  }

  async find(): Promise<Hit[]> {
    const { after, limit } = this.search;
    const resumeAt = after && (await this.idOf(after));
    const shards = await this.shardsWithMatches();
    for (const tier of TIERS.filter((one) => one <= (after?.tier ?? Infinity))) {
      const below = (tier === after?.tier ? resumeAt : undefined) ?? Number.MAX_SAFE_INTEGER;
      for (const shard of shards.filter((one) => one <= shardOf(below))) {
        await this.searchShard(shard, tier, below);
        if (this.hits.length >= limit) return this.hits.slice(0, limit);
      }
    }
    return this.hits;
  }

  /** A hit that has gone counts the same as one that the caller may not read: its tier is listed again from the start. */
  private async idOf({ key, ...body }: Place): Promise<number | undefined> {
    if (!includes(this.search.keys, key)) return undefined;
    const row = await this.read((database) => textAt(database, key, body));
    return row && (await this.candidateOf(key, row)) ? row.id : undefined;
  }

  private async shardsWithMatches(): Promise<number[]> {
    const { since, until } = this.search;
    const sql = 'SELECT id FROM shards WHERE latest >= ? AND earliest <= ? ORDER BY id DESC';
    const any = this.expressions.any();
    return this.read((database) =>
      database
        .sql<{ id: number }>(sql)
        .all(since, until)
        .map(({ id }) => id)
        .filter((id) => database.sql(`SELECT 1 FROM ${tableOf(id)} (?)`).get(any)),
    );
  }

  private async searchShard(shard: number, tier: number, start: number): Promise<void> {
    const { keys, since, until, failed, limit } = this.search;
    const sql = `
      SELECT texts.*, key, dataRules
      FROM ${tableOf(shard)} (?) AS terms
      CROSS JOIN texts ON texts.id = terms.rowid CROSS JOIN sessions ON sessions.id = session
      WHERE terms.rowid < CAST(? AS INTEGER) AND entry IS NOT NULL AND time BETWEEN ? AND ? AND failed <= ?
        AND instr(key, ?) = 1
      ORDER BY terms.rowid DESC LIMIT ?`;
    const [match, mayHaveFailed] = [this.expressions.inTier(tier), Number(failed ?? true)];
    for (let [below, count] = [start, limit - this.hits.length]; this.hits.length < limit;) {
      const rows = await this.read((database) =>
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
    const candidates: (Candidate & { row: Row })[] = [];
    for (const row of rows) {
      if (!includes(keys, row.key) || (tier === LONG_TIER && this.wasSeen(row))) continue;
      const candidate = await this.candidateOf(row.key, row);
      if (candidate) candidates.push({ ...candidate, row });
    }
    for (const batch of batchesOf(candidates, ({ text }) => [text.body])) {
      const bodies = await bodiesOf(this.bodies, batch);
      for (const { key, text, entry, branch, row } of batch) {
        if (this.hits.length >= limit) return;
        const readable = readOrSkip(bodies.get(text), text);
        const snippet = await runSteps(snippetOf(readable.text, this.query));
        if (!snippet) continue;
        const { kind, role, failed, time, name = null } = text;
        this.hits.push({
          place: { tier, key, revision: row.revision, offset: row.offset },
          ...{
            entry,
            branch,
            kind,
            checkpoint: kind === 'notes' ? name : null,
            role,
            failed,
            time,
          },
          ...snippet,
          dataRules: JSON.parse(row.dataRules) as string[],
        });
      }
    }
  }

  private wasSeen({ session, revision, offset }: Row): boolean {
    return this.seen.size === this.seen.add(`${session}.${revision}.${offset}`).size;
  }

  private async candidateOf(key: string, row: TextRow): Promise<Candidate | undefined> {
    const text = textIn(row);
    const { reachOf } = this.search;
    if (row.entry === null) return undefined;
    if (!reachOf) return { key, text, entry: entryId(row.entry), branch: text.branch };
    const reach = await reachOf(key);
    if (!reach) return undefined;
    const isOfEntry = text.kind !== 'notes' && text.kind !== 'digest';
    const entry = entryWithin(reach, text, isOfEntry ? await this.copiesOf(row) : []);
    return entry && { key, text, entry: entry.id, branch: isOfEntry ? entry.branch : text.branch };
  }

  private async copiesOf({ session, entry, edits }: TextRow): Promise<number[]> {
    const sql = 'SELECT copy FROM copies WHERE session = ? AND original = ?';
    const rows = await this.read((database) =>
      database.sql<{ copy: number }>(sql).all(session, edits ?? entry),
    );
    return rows.map(({ copy }) => copy);
  }

  private read<Result>(work: (database: Database) => Result): Promise<Result> {
    return this.index.file.read((database) => {
      if (progressIn(database).build !== this.index.build) throw new Moved();
      return work(database);
    });
  }
}
