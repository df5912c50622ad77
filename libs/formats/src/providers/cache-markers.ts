import { arrayOf, elementsOf, membersOf, withMembers } from '#json';
import type { Repairs } from './repairs.js';
import type { ProviderRequest } from './request.js';

const MOST_MARKERS = 4;

/** Anthropic takes four `cache_control` markers. Stored ones add up, and say nothing of this request. */
export function withFewMarkers(request: ProviderRequest, repairs: Repairs): ProviderRequest {
  let markers = 0;
  const unmarked = (text: string): string => {
    if (!text.includes('"cache_control"') || text.startsWith('"')) return text;
    if (text.startsWith('[')) return arrayOf([...elementsOf(text)].map(unmarked));
    const members = membersOf(text);
    if ((members.get('cache_control') ?? 'null') !== 'null') markers++;
    const content = members.get('content');
    return withMembers(text, { cache_control: undefined, content: content && unmarked(content) });
  };

  const without = {
    system: request.system && unmarked(request.system),
    tools: request.tools.map(unmarked),
    messages: request.messages.map(({ entry, text }) => ({ entry, text: unmarked(text) })),
  };
  if (markers <= MOST_MARKERS) return request;
  repairs.add('dropped_cache_markers');
  return without;
}
