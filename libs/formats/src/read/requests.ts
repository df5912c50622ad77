// Converts between a session's state and the fields, other than the messages, of a provider's request body.

import { eachMemberOf, joined, membersOf, objectOf } from '#json';
import { CODECS, findCodec } from '../registry/codecs.js';

const STATE_FIELDS = ['model', 'system', 'tools'];
const USUAL_NAMES = { messages: 'messages', system: 'system' };

const namesOf = (format: string | undefined): typeof USUAL_NAMES =>
  findCodec(format)?.request?.names ?? USUAL_NAMES;

/** The names of the fields in which the various APIs' requests list their messages. */
export const REQUEST_LISTS: readonly string[] = [
  ...new Set([USUAL_NAMES.messages, ...CODECS.map(({ name }) => namesOf(name).messages)]),
];

const formatWithList = (list: string): string | undefined =>
  CODECS.find(({ request }) => request?.names?.messages === list)?.name;

/** Guesses a request's format from the name of its message `list` and from its other fields. */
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

/** Builds the start of a request body from a state, up to the `[` that opens its list of messages. */
export function requestOpening(state: string, format: string | undefined): string {
  const { messages: list, system } = namesOf(format);
  const members = membersOf(state);
  const own = new Map<string, string>();
  for (const [name, value] of members) {
    if (STATE_FIELDS.includes(name) && value !== 'null')
      own.set(name === 'system' ? system : name, value);
  }
  // The settings are not put into a map, because there may be millions.
  function* fields(): Generator<string> {
    const unwritten = new Map(own);
    for (const [name, value] of eachMemberOf(members.get('settings') ?? '{}')) {
      if (name !== list) yield `${JSON.stringify(name)}:${own.get(name) ?? value}`;
      unwritten.delete(name);
    }
    for (const [name, value] of unwritten) yield `${JSON.stringify(name)}:${value}`;
    yield `${JSON.stringify(list)}:[`;
  }
  return `{${joined(fields(), ',')}`;
}

/** Replaces the state's model, system, tools and settings with those of `request`, and keeps the rest. */
export function withRequestState(state: string, request: string): string {
  const kept = [...membersOf(state)].filter(
    ([name]) => ![...STATE_FIELDS, 'settings'].includes(name),
  );
  return objectOf([...membersOf(request), ...kept]);
}
