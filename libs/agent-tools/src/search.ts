// Searches on behalf of a model, which gets a short page of the hits that it may see.

import { AnabranchError, type Anabranch, type SearchHit, type SearchOptions } from '#client';
import { isEcho } from './echoes.js';
import { truncate, type Outcome } from './results.js';

export const MAX_HITS = 20;
export const MAX_SKIPPED = 200;

const DEFAULT_HITS = 8;
const SNIPPET_CHARACTERS = 400;
/** Hits that the model may not see are dropped here. If too few are left, more and larger pages are fetched from the API. */
const [MAX_LATER_PAGES, LATER_PAGE_SIZE] = [10, 200];

export interface Search extends Pick<SearchOptions, 'prefix' | 'role' | 'failed'> {
  readonly query: string;
  /** Without a session, all that the client may read is searched. */
  readonly session?: string | undefined;
  readonly ref?: string | undefined;
  /** In place of `session`: several keys. The API takes no list, so all sessions are searched and other hits are dropped. */
  readonly sessions?: readonly string[];
  readonly limit?: number | undefined;
  /** How many hits to pass over. The API's cursor is not shown to a model, as it could tell of hits that were left out. */
  readonly skip?: number | undefined;
  /** Whether the caller may see a hit, if that takes more than the client's token. */
  readonly isAllowed?: (hit: SearchHit) => boolean;
}

export interface Found {
  readonly hits: readonly SearchHit[];
  /** The `skip` of the next page, or undefined on the last. */
  readonly next: number | undefined;
}

async function* allowedHits(
  client: Anabranch,
  search: Search,
  wanted: number,
): AsyncGenerator<SearchHit> {
  const { query, session, ref, sessions, prefix, role, failed, isAllowed = () => true } = search;
  const seen = new Set<string>();
  const idOf = (hit: SearchHit): string =>
    JSON.stringify([hit.session, hit.entry, hit.kind, hit.checkpoint]);
  let cursor: string | undefined;
  for (let page = 0; page <= MAX_LATER_PAGES; page++) {
    const options = { prefix, role, failed, cursor, limit: page === 0 ? wanted : LATER_PAGE_SIZE };
    const { items, next } = await (session === undefined
      ? client.search(query, options)
      : client.session(session).search(query, { ...options, ref }));
    for (const hit of items) {
      if (!isAllowed(hit) || sessions?.includes(hit.session) === false) continue;
      seen.add(idOf(hit));
      yield hit;
    }
    if (next === null) return;
    cursor = next;
  }
  // Other sessions' hits have crowded out the wanted ones, so each wanted session is searched by itself.
  for (const key of sessions ?? []) {
    for await (const hit of allowedHits(
      client,
      { ...search, session: key, sessions: undefined },
      wanted,
    ))
      if (!seen.has(idOf(hit))) yield hit;
  }
}

export async function findHits(client: Anabranch, search: Search): Promise<Found> {
  const { query, limit = DEFAULT_HITS, skip = 0 } = search;
  if (skip > MAX_SKIPPED)
    throw new AnabranchError('invalid_request', `At most ${MAX_SKIPPED} hits can be skipped.`);
  const end = skip + limit;
  const hits: SearchHit[] = [];
  for await (const hit of allowedHits(client, search, end + DEFAULT_HITS)) {
    if (await isEcho(client.session(hit.session), hit, query)) continue;
    if (hits.push(hit) > end) break;
  }
  return {
    hits: hits.slice(skip, end),
    next: hits.length > end && end <= MAX_SKIPPED ? end : undefined,
  };
}

/** `ownSession` is the key of the session that the model is in or has named. Hits in it leave out the key, to save tokens. */
export function foundOutcome({ hits, next }: Found, ownSession?: string): Outcome {
  const shown = hits.map(({ session, entry, branch, kind, role, checkpoint, ...hit }) => ({
    session: session === ownSession ? undefined : session,
    entry,
    branch,
    role: kind === 'message' ? role : kind,
    checkpoint: checkpoint ?? undefined,
    failed: hit.failed || undefined,
    time: hit.time,
    snippet: truncate(hit.snippet, SNIPPET_CHARACTERS),
  }));
  const more = next === undefined ? '' : ' For more hits, pass "next" as skip.';
  return {
    says:
      hits.length === 0
        ? 'Nothing was found. A hit must have every word as it is written, so try fewer or other words, or the start of a word with * after it.'
        : `Here are the best hits. read_around opens an entry, with the messages around it.${more}`,
    data: { hits: shown, next },
  };
}
