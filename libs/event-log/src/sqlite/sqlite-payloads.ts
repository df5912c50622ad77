// Reads payloads as one concatenated blob, and splits it here. That is faster than a row for each payload, because the
// driver takes twice as long to allocate a small row's buffer as SQLite takes to find the row.

import type { Database } from '#sqlite';
import type { RecordPayload } from '../event-log.js';
import { OF_STREAM } from './sqlite-schema.js';

/** The number of payloads in one query. It is limited because a blob is briefly in memory twice. */
const JOINED_AT_ONCE = 100;

const JOINED = `
  SELECT json_group_array(revision) AS revisions,
    json_group_array(ifnull(length(payload), 0)) AS lengths,
    CAST(ifnull(group_concat(payload, ''), '') AS BLOB) AS bytes
  FROM (
    SELECT revision, payload FROM records
    WHERE ${OF_STREAM} AND revision IN (SELECT value FROM json_each(?)) ORDER BY revision
  )`;

interface Joined {
  readonly revisions: string;
  readonly lengths: string;
  readonly bytes: Uint8Array;
}

export function payloadsAt(
  database: Database,
  stream: string,
  revisions: readonly number[],
): RecordPayload[] {
  const found: RecordPayload[] = [];
  for (let first = 0; first < revisions.length; first += JOINED_AT_ONCE) {
    const wanted = JSON.stringify(revisions.slice(first, first + JOINED_AT_ONCE));
    const joined = database.sql<Joined>(JOINED).get(stream, wanted) as Joined;
    const lengths = JSON.parse(joined.lengths) as number[];
    let end = 0;
    for (const [at, revision] of (JSON.parse(joined.revisions) as number[]).entries())
      found.push({ revision, payload: joined.bytes.subarray(end, (end += lengths[at] ?? 0)) });
  }
  return found;
}
