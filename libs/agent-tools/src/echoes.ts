// Recognises the hits that only repeat a search. A stored conversation includes the agent's own calls of these tools, and
// their results. Such a call has every word of its query, and so would be the best hit of each search.

import type { SearchHit, Session, TranscriptItem } from '#client';
import { textOf } from '#formats';
import { DATA_HEADING } from './results.js';

type Part = TranscriptItem['messages'][number]['parts'][number];
type Call = Extract<Part, { type: 'call' }>;

/** Each host adds a prefix of its own to a tool's name. */
const OWN_TOOL = /anabranch[\w-]{0,40}[_.](?:search|read_around)$/;
/** Ours if the user has given the MCP server another name, or the host adds no prefix. Other servers have a `search` too. */
const SAME_NAME = /(?:^|__|[.:/])(?:search|read_around)$/;
/** In Codex's code mode, a model calls tools from a script, which it passes to the tool `exec`. */
const CALL_IN_SCRIPT = /anabranch[\w-]{0,40}[_.](?:search|read_around)\(/;
/** The quotes are escaped if the host has wrapped the result in JSON of its own. */
const RESULT_FIELD = /"(hits|around)\\*":/;
/** A call's result is looked for among this many items of the transcript, half of which come after the call. */
const ITEMS_AROUND = 17;

const partsIn = (items: readonly TranscriptItem[]): Part[] =>
  items.flatMap(({ messages }) => messages).flatMap(({ parts }) => parts);

function isOwnResult(part: Part): boolean {
  const start = part.type === 'result' ? textOf(part.parts).slice(0, 2000) : '';
  return start.includes(DATA_HEADING) && RESULT_FIELD.test(start);
}

async function isOwnCall(
  session: Session,
  entry: string,
  { name, input }: Call,
  query: string,
): Promise<boolean> {
  if (OWN_TOOL.test(name)) return true;
  if (name === 'exec') return CALL_IN_SCRIPT.test(input);
  if (!SAME_NAME.test(name)) return false;
  // The result tells whose tool it is. A call that has none yet is the running search, if it has this query.
  const { items } = await session.transcript({ around: entry, limit: ITEMS_AROUND });
  const results = partsIn(items).filter(
    (part) => part.type === 'result' && part.call?.entry === entry && part.call.name === name,
  );
  return results.length > 0 ? results.some(isOwnResult) : input.includes(JSON.stringify(query));
}

export async function isEcho(session: Session, hit: SearchHit, query: string): Promise<boolean> {
  if (hit.kind !== 'message' || hit.role === 'system' || hit.role === 'user') return false;
  const { items } = await session.transcript({ ref: hit.entry, limit: 1 });
  // A sub-agent's message is no item of the transcript, which then ends with an earlier entry.
  const parts = partsIn(items.filter(({ id }) => id === hit.entry));
  const others: Part[] = [];
  for (const part of parts) {
    const isOwn =
      part.type === 'call' ? await isOwnCall(session, hit.entry, part, query) : isOwnResult(part);
    if (!isOwn) others.push(part);
  }
  if (others.length === parts.length) return false;
  // The message may say more than the call or the result, and match for that reason.
  const rest = textOf(others);
  return !hit.highlights.every(({ start, end }) => rest.includes(hit.snippet.slice(start, end)));
}
