import { expect } from '@jest/globals';
import { user } from '../messages.js';
import { refusalOf } from './provider-rules.js';

export const TARGETS = ['anthropic', 'openai-chat'];

/** Builds the request that a caller would send from a context, adding a prompt if the model spoke last. */
export function requestFrom({ system, tools, messages }) {
  const needsPrompt = !['user', 'tool'].includes(
    messages.findLast(({ role }) => role !== 'system')?.role,
  );
  return { system, tools, messages: needsPrompt ? [...messages, user('Go on.')] : messages };
}

/** Reads a session's context for a provider, and checks that the provider would accept it. */
export async function rendered(session, provider, query = {}) {
  const context = await session.get('context', { for: provider, ...query });
  const refusal = refusalOf(provider, requestFrom(context));
  expect({ provider, ...query, refusal }).toEqual({ provider, ...query });
  return context;
}

export const repairsIn = ({ repairs }) =>
  repairs.map(({ kind, entry }) => (entry ? `${kind} ${entry}` : kind));

export const importInto = (session, file, query = {}) =>
  session.api
    .session(session.key, { 'content-type': 'application/octet-stream' })
    .post(`import?${new URLSearchParams(query)}`, file);
