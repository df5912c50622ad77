import { arrayOf, elementsOf, membersOf } from '#json';
import { fieldsIn } from '../core/fields.js';
import { elementsIn } from '../json/lenient.js';
import { isBlank, systemText, textBlock, withOnly } from '../render/request.js';

/** Converts a state's `system` field to Anthropic text blocks, each as JSON text. */
export function systemBlocks(given = 'null'): string[] {
  return (given.startsWith('[') ? [...elementsOf(given)] : [given]).flatMap((element) => {
    const value: unknown = JSON.parse(element);
    const text = systemText(value);
    if (isBlank(text)) return [];
    if (fieldsIn(value).type !== 'text') return textBlock(text);
    return withOnly(element, ['type', 'text', 'cache_control', 'citations']);
  });
}

/** Builds the request's `system` field: the session's system prompt, then any system messages that open the conversation. */
export function anthropicSystem(
  given: string | undefined,
  leadingBlocks: readonly string[],
): string | undefined {
  const blocks = [...systemBlocks(given), ...leadingBlocks];
  const [first, ...more] = blocks;
  if (first === undefined) return undefined;
  const stored = elementsIn(given);
  if (blocks.join() === stored.join()) return given;
  if (leadingBlocks.length === 0 && given?.startsWith('"')) return given;
  const members = membersOf(first);
  return more.length === 0 && members.size === 2 ? members.get('text') : arrayOf(blocks);
}
