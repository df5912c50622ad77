// The part of a codec that reads a tool's SQLite database.

/** A private, consistent copy of a SQLite database. */
export interface DatabaseCopy {
  /** The real path of the database that was copied. */
  readonly original: string;
  readonly tables: ReadonlySet<string>;
  rows<Row>(sql: string, ...parameters: (string | number)[]): Iterable<Row>;
}

/** For a tool that keeps its conversations in SQLite. The command line turns each into a file to import. */
export interface DatabaseReader {
  owns(database: DatabaseCopy): boolean;
  /** Oldest first. */
  conversations(database: DatabaseCopy): Iterable<StoredConversation>;
}

export interface StoredConversation {
  /** The key of its session. It must stay the same while the conversation grows. */
  readonly key: string;
  readonly title?: string;
  /** The pieces of a file that this format's log or document reader takes. */
  file(): Iterable<string | Uint8Array>;
}
