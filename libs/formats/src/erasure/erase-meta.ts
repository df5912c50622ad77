// Removes what the adapters for agent frameworks derive from messages and store elsewhere, so that it would outlast an erasure.

import { membersOf, withMembers } from '#json';
import { findCodec } from '../registry/codecs.js';
import { QUOTED_ERASED } from './objects.js';

const isObject = (json: string | undefined): json is string =>
  json?.trimStart().startsWith('{') === true;

/**
 * Returns a message's `meta` without the hash of a transaction's items, which could confirm a guess, and without the Claude Agent
 * SDK's cached preview of a session, which quotes the start of prompts. Either can be about other messages than this one.
 * Returns undefined if the `meta` has neither.
 */
export function eraseMeta(json: string): string | undefined {
  if (!isObject(json) || !/"(digest|claudeSdk)"/.test(json)) return undefined;
  const members = membersOf(json);
  const sdk = members.get('claudeSdk');
  const isReceipt = members.get('id')?.startsWith('"openai-agents:') && members.has('digest');
  const erased = withMembers(json, {
    ...(isReceipt && { digest: QUOTED_ERASED }),
    ...(isObject(sdk) && { claudeSdk: withMembers(sdk, { summary: undefined }) }),
  });
  return erased === json ? undefined : erased;
}

/** The fields of `meta` by which adapters find their messages again. */
const ADAPTERS_FIELDS = new Set(['id', 'after', 'transcript', 'claudeSdk']);

/** Returns the `meta` of a message that is erased whole, with only the values that adapters need. */
export function eraseMetaValues(json: string): string {
  const names = isObject(json) ? [...membersOf(json).keys()] : [];
  const erased = names.filter((name) => !ADAPTERS_FIELDS.has(name));
  if (erased.length === 0) return json;
  return withMembers(json, Object.fromEntries(erased.map((name) => [name, QUOTED_ERASED])));
}

export const mayHoldHashes = (format: string): boolean =>
  findCodec(format)?.structure?.withoutHashes !== undefined;

/** Returns a message without any hash of other messages that it holds, or undefined if it has none. */
export function eraseHashes(json: string, format: string): string | undefined {
  const erased = isObject(json) ? findCodec(format)?.structure?.withoutHashes?.(json) : undefined;
  return erased === json ? undefined : erased;
}
