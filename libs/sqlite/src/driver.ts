type Value = string | number | Uint8Array | null;

/** The part of the `node:sqlite` API that is used here. */
export interface Statement<Row = unknown> {
  run(...parameters: Value[]): { changes: number; lastInsertRowid: number };
  get(...parameters: Value[]): Row | undefined;
  all(...parameters: Value[]): Row[];
  iterate(...parameters: Value[]): Iterable<Row>;
}

export interface Connection {
  readonly isTransaction: boolean;
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

/** Before 3.51.3, SQLite can corrupt a WAL file that several processes write. */
const OLDEST_SAFE_VERSION = '3.51.3';

const versionNumber = (version: string): number =>
  version.split('.').reduce((number, part) => number * 1000 + Number(part), 0);

export async function connect(
  file: string,
  options: { readOnly?: boolean } = {},
): Promise<Connection> {
  const usable =
    versionNumber(process.versions.sqlite ?? '0') >= versionNumber(OLDEST_SAFE_VERSION);
  const { DatabaseSync } = (await import(usable ? 'node:sqlite' : '@photostructure/sqlite')) as {
    DatabaseSync: new (file: string, options: object) => Connection;
  };
  return new DatabaseSync(file, options);
}

export function tablesOf(connection: Connection): Set<string> {
  const rows = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  return new Set(rows.map((row) => (row as { name: string }).name));
}
