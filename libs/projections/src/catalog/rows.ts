/** A row of the catalog. Neither the key nor the value may contain NUL or a lone surrogate. */
export interface Row {
  readonly key: string;
  readonly value: string;
}

export interface Range {
  readonly prefix: string;
  /** Selects only the keys that sort after this one. */
  readonly after?: string;
  readonly limit: number;
}

export interface Changes {
  /** The commit is refused unless the row `key` has this value. An undefined value means that it must be absent. */
  readonly guard?: { readonly key: string; readonly value: string | undefined };
  /** Removes every row before the new ones are written. */
  readonly clear?: boolean;
  /** The new values by key. An undefined value removes the row. */
  readonly rows: ReadonlyMap<string, string | undefined>;
}

/** A key-value store that is ordered by the UTF-8 bytes of its keys. Each call is atomic. */
export interface Rows {
  readonly name: 'embedded' | 'redis';
  read(ranges: readonly Range[]): Promise<Row[][]>;
  /** Applies the changes, or returns false if the guard does not match. */
  commit(changes: Changes): Promise<boolean>;
  /** Erases leftover copies of removed rows, such as those in SQLite's write-ahead log. */
  scrub?(): void;
}

export type Read = (ranges: readonly Range[]) => Promise<Row[][]>;

/** The catalog as a query sees it. It reflects every command that was acknowledged before the query began. */
export interface CatalogView {
  readonly read: Read;
  readonly rows: Rows;
}

/** Returns a range's inclusive start and exclusive end. The end uses 0xff, which never occurs in UTF-8. */
export function boundsOf({ prefix, after }: Range): { from: Buffer; below: Buffer } {
  const start = Buffer.from(prefix);
  const next = after === undefined ? start : Buffer.from(`${after}\x01`);
  return {
    from: next.compare(start) > 0 ? next : start,
    below: Buffer.concat([start, Buffer.from([0xff])]),
  };
}
