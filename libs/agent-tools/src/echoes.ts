// Recognises the hits that only repeat a search. A stored conversation includes the agent's own calls of these tools, and
// their results. Such a call has every word of its query, and so would be the best hit of each search.

import type { SearchHit, Session, TranscriptItem } from '#client';
import { textOfParts } from './read-around.js';
import { DATA_HEADING } from './results.js';

type Part = TranscriptItem['messages'][number]['parts'][number];

/** Each host adds a prefix of its own to a tool's name. A model may also call the tool from a script. */
const TOOL_NAME = /anabranch[\w-]{0,40}[_.](search|read_around)(?=$|\()/;
/** The quotes are escaped if the host has wrapped the result in JSON of its own. */
const RESULT_FIELD = /"(hits|around)\\*":/;

function isEchoPart(part: Part, query: string): boolean {
  if (part.type === 'call') {
    const isThisSearch = part.name.endsWith('search') && part.input.includes(JSON.stringify(query));
    return isThisSearch || TOOL_NAME.test(part.name) || TOOL_NAME.test(part.input);
  }
  const start = part.type === 'result' ? textOfParts(part.parts).slice(0, 2000) : '';
  return start.includes(DATA_HEADING) && RESULT_FIELD.test(start);
}

export async function isEcho(session: Session, hit: SearchHit, query: string): Promise<boolean> {
  if (hit.kind !== 'message' || hit.role === 'system' || hit.role === 'user') return false;
  const { items } = await session.transcript({ ref: hit.entry, limit: 1 });
  const parts = items.flatMap(({ messages }) => messages).flatMap((message) => message.parts);
  const others = parts.filter((part) => !isEchoPart(part, query));
  if (others.length === parts.length) return false;
  // The message may say more than the call or the result, and match for that reason.
  const rest = textOfParts(others);
  return !hit.highlights.every(({ start, end }) => rest.includes(hit.snippet.slice(start, end)));
}
