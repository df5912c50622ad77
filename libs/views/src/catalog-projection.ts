import { JOB_STATUS_AFTER, jobOf, needsWorker, type Labels } from '#domain';
import type { FeedEvent } from '#repository';
import type { Database } from '#sqlite';

/** The catalog is disposable: another number here means a new file, built again from the log. */
export const CATALOG_VERSION = 1;

// Keys are BLOBs, so that a prefix is a plain range of bytes. Free text is held as JSON, which
// escapes the NUL and lone surrogates that a TEXT column would damage.
export const SCHEMA = `
  CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, cursor TEXT);
  CREATE TABLE IF NOT EXISTS sessions (
    stream TEXT PRIMARY KEY, key BLOB NOT NULL UNIQUE, details TEXT NOT NULL,
    revision INTEGER NOT NULL, updated TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS labels (stream TEXT, label TEXT, PRIMARY KEY (stream, label));
  CREATE INDEX IF NOT EXISTS labels_by_label ON labels (label);
  CREATE TABLE IF NOT EXISTS jobs (stream TEXT, id TEXT, PRIMARY KEY (stream, id));
  CREATE TABLE IF NOT EXISTS purges (key BLOB, revision INTEGER, PRIMARY KEY (key, revision));
`;

export const CLEAR = ['sessions', 'labels', 'jobs', 'purges']
  .map((table) => `DELETE FROM ${table};`)
  .join('');

/** What a `label` filter may say to match: a tag, a name, or `name=value`. */
function labelTerms(labels: Labels): string[] {
  if (Array.isArray(labels)) return labels as string[];
  return Object.entries(labels).flatMap(([name, value]) => [name, `${name}=${value}`]);
}

export function project(database: Database, { stream, event }: FeedEvent): void {
  const setLabels = (labels: Labels | undefined): void => {
    if (!labels) return;
    database.sql('DELETE FROM labels WHERE stream = ?').run(stream);
    for (const term of labelTerms(labels)) {
      database.sql('INSERT OR IGNORE INTO labels VALUES (?, ?)').run(stream, JSON.stringify(term));
    }
  };
  const setDetails = (changes: object): void => {
    const row = database
      .sql<{ details: string }>('SELECT details FROM sessions WHERE stream = ?')
      .get(stream);
    if (!row) return;
    const details = JSON.stringify({ ...(JSON.parse(row.details) as object), ...changes });
    database.sql('UPDATE sessions SET details = ? WHERE stream = ?').run(details, stream);
  };

  if (event.type === 'SessionCreated') {
    const { key, format, title, labels = [] } = event.data;
    const { revision, time, actor } = event;
    const details = {
      format,
      title,
      labels,
      activeBranch: 'main',
      created: { revision, time, actor },
    };
    database
      .sql('INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)')
      .run(stream, Buffer.from(key), JSON.stringify(details), revision, time);
    setLabels(labels);
  } else if (event.type === 'SessionUpdated') {
    setDetails(event.data);
    setLabels(event.data.labels);
  } else if (event.type === 'BranchSwitched') {
    setDetails({ activeBranch: event.data.branch });
  } else if (event.type === 'SessionDeleted') {
    for (const table of ['sessions', 'labels', 'jobs']) {
      database.sql(`DELETE FROM ${table} WHERE stream = ?`).run(stream);
    }
    database
      .sql('INSERT OR IGNORE INTO purges VALUES (?, ?)')
      .run(Buffer.from(event.data.key), event.revision);
  }

  const job = jobOf(event);
  const status = JOB_STATUS_AFTER[event.type];
  if (job !== undefined && status) {
    const sql = needsWorker(status)
      ? 'INSERT OR IGNORE INTO jobs VALUES (?, ?)'
      : 'DELETE FROM jobs WHERE stream = ? AND id = ?';
    database.sql(sql).run(stream, job);
  }
  database
    .sql('UPDATE sessions SET revision = ?, updated = ? WHERE stream = ?')
    .run(event.revision, event.time, stream);
}
