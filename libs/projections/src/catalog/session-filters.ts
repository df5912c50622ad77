// Filters the list of sessions by words in their keys, titles and labels. There is no index for that: a filter
// scans the catalog's sessions until they have a page of matches.

import { includes, type KeyRange } from '#access';
import { summariesOf } from './activity.js';
import * as table from './layout.js';
import { labelTerm, labelTerms, type SessionSummary } from './layout.js';
import { listSessions } from './lists.js';
import type { CatalogView } from './rows.js';

const PAGE = 500;

interface Search {
  readonly keys: KeyRange | undefined;
  readonly label?: string;
  /** Words that must all occur in the key, the title or a label. Case is ignored. */
  readonly search?: string;
  readonly limit: number;
}

function matcherOf({ label, search = '' }: Search): (session: SessionSummary) => boolean {
  const words = search.toLowerCase().split(/\s+/);
  return ({ key, details }) => {
    const terms = labelTerms(details.labels);
    const labels = terms.map((term) => JSON.parse(term) as string);
    const text = [key, details.title, ...labels].join(' ').toLowerCase();
    return (
      (label === undefined || terms.includes(labelTerm(label))) &&
      words.every((word) => text.includes(word))
    );
  };
}

export async function searchByKey(
  view: CatalogView,
  query: Search & { after?: string },
): Promise<SessionSummary[]> {
  if (query.search === undefined) return listSessions(view, query);
  const found: SessionSummary[] = [];
  for (let { after } = query; found.length < query.limit;) {
    const page = await listSessions(view, { ...query, after, limit: PAGE });
    found.push(...page.filter(matcherOf(query)));
    if (page.length < PAGE) break;
    after = page.at(-1)?.key;
  }
  return found.slice(0, query.limit);
}

/** Returns matching sessions, the most recently active first. Those of the same minute are ordered by key. */
export async function searchByRecency(
  view: CatalogView,
  query: Search & { after?: [recency: string, key: string] },
): Promise<SessionSummary[]> {
  const { keys: range, limit } = query;
  const found: SessionSummary[] = [];
  let after = query.after && table.recent.key(...query.after);
  while (range && found.length < limit) {
    const prefix = table.recent.startingWith();
    const rows = (await view.read([{ prefix, after, limit: PAGE }])).flat();
    const keys = rows.map((row) => table.recent.partsOf(row)[1]);
    const reached = keys.filter((key) => includes(range, key));
    found.push(...(await summariesOf(view, reached)).filter(matcherOf(query)));
    if (rows.length < PAGE) break;
    after = rows.at(-1)?.key;
  }
  return found.slice(0, limit);
}
