import { mapInSteps, type Steps } from '#domain';
import { arrayOf, elementsOf, membersOf, withMembers } from '#json';
import { fieldsIn } from '../core/fields.js';
import type { Repairs } from '../render/repairs.js';
import type { ProviderRequest } from '../render/request.js';

const MAX_MARKERS = 4;

/**
 * Removes all `cache_control` markers unless Anthropic would accept them: at most four, with one-hour markers
 * first. Stored markers were meant for earlier requests, and accumulate as a conversation grows.
 */
export function* withAcceptedMarkers(
  request: ProviderRequest,
  repairs: Repairs,
): Steps<ProviderRequest> {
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

  // These fields are visited in the order in which Anthropic reads them.
  const without = {
    tools: request.tools.map(unmarked),
    system: request.system && unmarked(request.system),
    messages: yield* mapInSteps(request.messages, ({ entry, text }) => ({
      entry,
      text: unmarked(text),
    })),
  };
  const isInOrder = lastsAnHour.every((isLong, at) => !isLong || lastsAnHour[at - 1] !== false);
  if (lastsAnHour.length <= MAX_MARKERS && isInOrder) return request;
  repairs.add('dropped_cache_markers');
  return without;
}
