import { arrayOf, elementsOf, membersOf, withMembers } from '#json';
import { fieldsIn } from '../../core/fields.js';
import type { Repairs } from '../repairs.js';
import type { ProviderRequest } from '../request.js';

const MOST_MARKERS = 4;

/**
 * Anthropic takes four `cache_control` markers, those for an hour first. Stored ones add up, and say
 * nothing of this request.
 */
export function withAcceptedMarkers(request: ProviderRequest, repairs: Repairs): ProviderRequest {
  const lastsAnHour: boolean[] = [];
  const unmarked = (text: string): string => {
    if (!text.includes('"cache_control"') || text.startsWith('"')) return text;
    if (text.startsWith('[')) return arrayOf([...elementsOf(text)].map(unmarked));
    const members = membersOf(text);
    const stored = members.get('content');
    const content = stored && unmarked(stored);
    const marker: unknown = JSON.parse(members.get('cache_control') ?? 'null');
    if (marker !== null) lastsAnHour.push(fieldsIn(marker).ttl === '1h');
    return withMembers(text, { cache_control: undefined, content });
  };

  // In the order in which Anthropic reads them.
  const without = {
    tools: request.tools.map(unmarked),
    system: request.system && unmarked(request.system),
    messages: request.messages.map(({ entry, text }) => ({ entry, text: unmarked(text) })),
  };
  const isInOrder = lastsAnHour.every((isLong, at) => !isLong || lastsAnHour[at - 1] !== false);
  if (lastsAnHour.length <= MOST_MARKERS && isInOrder) return request;
  repairs.add('dropped_cache_markers');
  return without;
}
