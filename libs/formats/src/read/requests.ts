// The fields that stand beside the messages in the body of a request to a provider.

import { membersOf, objectOf } from '#json';
import { CODECS, findCodec } from '../registry/codecs.js';

const STATE_FIELDS = ['model', 'system', 'tools'];
const USUAL_NAMES = { messages: 'messages', system: 'system' };

const namesOf = (format: string | undefined): typeof USUAL_NAMES =>
  findCodec(format)?.request?.names ?? USUAL_NAMES;

/** The fields in which a request holds its messages. */
export const REQUEST_LISTS: readonly string[] = [
  ...new Set([USUAL_NAMES.messages, ...CODECS.map(({ name }) => namesOf(name).messages)]),
];

const formatWithList = (list: string): string | undefined =>
  CODECS.find(({ request }) => request?.names?.messages === list)?.name;

/** The format that a request's other fields point to. `list` is the field that holds its messages. */
export const formatOfRequest = (
  list: string,
  siblings: ReadonlyMap<string, string>,
): string | undefined =>
  formatWithList(list) ?? CODECS.find(({ request }) => request?.resembles?.(siblings))?.name;

export function stateOfRequest(request: ReadonlyMap<string, string>, list: string): string {
  const { system } = namesOf(formatWithList(list));
  const members = Array.from(
    request,
    ([name, value]) => [name === system ? 'system' : name, value] as const,
  );
  const own = members.filter(([name]) => STATE_FIELDS.includes(name));
  const settings = members.filter(([name]) => !STATE_FIELDS.includes(name));
  return objectOf(settings.length > 0 ? [...own, ['settings', objectOf(settings)]] : own);
}

/** A request body made from this state, as far as its first message. */
export function requestOpening(state: string, format: string | undefined): string {
  const { messages: list, system } = namesOf(format);
  const members = membersOf(state);
  const fields = membersOf(members.get('settings') ?? '{}');
  for (const [name, value] of members) {
    if (STATE_FIELDS.includes(name) && value !== 'null')
      fields.set(name === 'system' ? system : name, value);
  }
  fields.delete(list);
  return objectOf([...fields, [list, '[']]).slice(0, -1);
}

/** The state with a request's fields in place of its own. Whatever no request holds is kept. */
export function withRequestState(state: string, request: string): string {
  const kept = [...membersOf(state)].filter(
    ([name]) => ![...STATE_FIELDS, 'settings'].includes(name),
  );
  return objectOf([...membersOf(request), ...kept]);
}
