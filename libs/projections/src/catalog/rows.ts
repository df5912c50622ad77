/** Neither part holds NUL or a lone surrogate. */
export interface Row {
  readonly key: string;
  readonly value: string;
}

export interface Range {
  readonly prefix: string;
  /** Only keys that sort after this. */
  readonly after?: string;
  readonly limit: number;
}

export interface Changes {
  /** Change nothing unless this row has this value, or is absent. */
  readonly guard?: { readonly key: string; readonly value: string | undefined };
  /** First remove every row. */
  readonly clear?: boolean;
  /** `undefined` removes a row. */
  readonly rows: ReadonlyMap<string, string | undefined>;
}

/** Rows in the order of their keys' UTF-8 bytes. Each call is atomic. */
export interface Rows {
  readonly name: 'embedded' | 'redis';
  read(ranges: readonly Range[]): Promise<Row[][]>;
  /** False if the guard refused it. */
  commit(changes: Changes): Promise<boolean>;
  /** Leaves no old copy of a removed row, where the store keeps any. */
  scrub?(): void;
}

export type Read = (ranges: readonly Range[]) => Promise<Row[][]>;

/** The catalog as a query sees it. It reflects every command that was acknowledged before the query began. */
export interface CatalogView {
  readonly read: Read;
  readonly rows: Rows;
}

/** Where a range starts, and what it stays below. No byte of UTF-8 is 0xff. */
export function boundsOf({ prefix, after }: Range): { from: Buffer; below: Buffer } {
  const start = Buffer.from(prefix);
  const next = after === undefined ? start : Buffer.from(`${after}\x01`);
  return {
    from: next.compare(start) > 0 ? next : start,
    below: Buffer.concat([start, Buffer.from([0xff])]),
  };
}
