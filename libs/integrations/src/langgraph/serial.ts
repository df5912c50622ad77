// Between LangGraph's values and JSON.

import { AIMessage, AIMessageChunk, BaseMessage } from '@langchain/core/messages';
import { sha256 } from '@langchain/core/utils/hash';
import { JsonPlusSerializer } from '@langchain/langgraph-checkpoint';
import { isFields, type Fields } from '../fields.js';

const serializer = new JsonPlusSerializer();
const MESSAGE_CLASS =
  /^langchain_core,messages,(Human|AI|System|Tool|Function|Chat)Message(Chunk)?$/;

/** The value as it is at the call. In an array, bytes are JSON too. */
export async function toJson(value: unknown): Promise<unknown> {
  const [, bytes] = await serializer.dumpsTyped([value]);
  return (JSON.parse(new TextDecoder().decode(bytes)) as unknown[])[0];
}

export const fromJson = (json: unknown): Promise<unknown> =>
  serializer.loadsTyped('json', JSON.stringify(json));

export const isMessage = (json: unknown): json is Fields & { kwargs: Fields } =>
  isFields(json) &&
  json.lc === 1 &&
  isFields(json.kwargs) &&
  Array.isArray(json.id) &&
  MESSAGE_CLASS.test(json.id.join());

export const idOf = (json: unknown): string | undefined =>
  isMessage(json) && typeof json.kwargs.id === 'string' ? json.kwargs.id : undefined;

/** LangChain's own, which needs no Node.js, and has no types. */
export const hashOf = (text: string): string =>
  (sha256 as (text: string) => string)(text).slice(0, 32);

/** The same for values that differ only in the order of their fields. */
export const keyOf = (json: unknown): string =>
  JSON.stringify(json, (_, value: unknown) =>
    isFields(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );

/**
 * An update of the messages as LangGraph's reducer is about to make it: each has an id, and a streamed
 * reply is whole. Otherwise the next checkpoint would have another message than the one just stored.
 */
export function asReduced(update: unknown): unknown {
  if (Array.isArray(update)) return update.map(asReduced);
  if (!BaseMessage.isInstance(update)) return update;
  if (typeof update.id !== 'string') update._updateId(crypto.randomUUID());
  if (!AIMessageChunk.isInstance(update)) return update;
  const fields = Object.entries(update).filter(
    ([name]) => !/^(type$|tool_call_chunks$|lc_)/.test(name),
  );
  return new AIMessage(Object.fromEntries(fields));
}
