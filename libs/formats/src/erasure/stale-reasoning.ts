// Removes from a stored message the reasoning that Anthropic signed together with text that has been erased since.

import { arrayOf, elementsOf, membersOf, withMembers } from '#json';
import { ERASED } from '../core/structure.js';
import { findCodec } from '../registry/codecs.js';

const THINKING: readonly unknown[] = ['"thinking"', '"redacted_thinking"'];
const PLACEHOLDER = JSON.stringify({ type: 'text', text: ERASED });

type Change = (json: string) => string;

/** Makes a function that changes one member of an object, and returns any other value as it is. */
const inMember =
  (name: string, change: Change): Change =>
  (json) => {
    const value = json.trimStart().startsWith('{') ? membersOf(json).get(name) : undefined;
    return value === undefined ? json : withMembers(json, { [name]: change(value) });
  };

const unsigned: Change = (json) =>
  json.startsWith('{')
    ? withMembers(json, { signature: undefined, redactedData: undefined })
    : json;

/** The AI SDK keeps a signature beside the reasoning, and does not send reasoning that has none. */
const unsignedPart: Change = (part) =>
  ['providerOptions', 'providerMetadata'].reduce(
    (json, name) => inMember(name, inMember('anthropic', unsigned))(json),
    part,
  );

function withoutThinking(list: string): string {
  if (!list.startsWith('[')) return list;
  const blocks = [...elementsOf(list)];
  const kept = blocks
    .filter((block) => !block.startsWith('{') || !THINKING.includes(membersOf(block).get('type')))
    .map(unsignedPart);
  if (blocks.every((block, at) => block === kept[at])) return list;
  return arrayOf(kept.length > 0 ? kept : [PLACEHOLDER]);
}

const inContent = inMember('content', withoutThinking);

/** Whether messages of this format are sent to a provider as they are stored, or by a framework that keeps their reasoning. */
export const isSentAsStored = (format: string): boolean =>
  (findCodec(format)?.kind ?? 'tool') !== 'tool';

/** Returns the same text if the message has no such reasoning. */
export function withoutSignedReasoning(message: string): string {
  if (!/"(thinking|redacted_thinking|anthropic)"/.test(message)) return message;
  const changes = [inContent, inMember('kwargs', inContent), inMember('parts', withoutThinking)];
  return changes.reduce((json, change) => change(json), message);
}
