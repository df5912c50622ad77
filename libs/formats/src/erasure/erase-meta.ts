import { membersOf, withMembers } from '#json';
import { QUOTED_ERASED } from './objects.js';

/**
 * Erases from a message's `meta` the hash of its content that the OpenAI Agents adapter stores, with which a guess at the erased
 * text could be confirmed. Returns undefined if there is none.
 */
export function eraseMeta(json: string): string | undefined {
  if (!json.trimStart().startsWith('{')) return undefined;
  const members = membersOf(json);
  const isReceipt = members.get('id')?.startsWith('"openai-agents:') === true;
  if (!isReceipt || (members.get('digest') ?? QUOTED_ERASED) === QUOTED_ERASED) return undefined;
  return withMembers(json, { digest: QUOTED_ERASED });
}
