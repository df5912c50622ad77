// Reads pi's `context_edit` lines, which replace the content of an earlier message or remove the message.

import type { LineClaims } from '#domain';
import { membersOf, withMembers } from '#json';
import { fieldsIn, isFields, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { exactMessageIn } from '../json/exact.js';
import { membersIn } from '../json/lenient.js';

export function editIn({ type, targetId, replacement }: Fields): LineClaims['edits'] {
  const target = type === 'context_edit' ? idIn(targetId) : undefined;
  if (target === undefined) return undefined;
  return isFields(replacement) ? { target } : { target, drops: true };
}

export function warningOfEdit({ replacement }: Fields): string | undefined {
  const { content } = fieldsIn(replacement);
  const isReadable = replacement === null || typeof content === 'string' || Array.isArray(content);
  if (isReadable) return undefined;
  return 'A context edit has no replacement that can be read, so the message that it edits is left out.';
}

/** Returns the transcript line `target` with its content replaced as `edit` says. Roles without content stay unchanged. */
export function editedLine(target: string, edit: string): string {
  const content = membersIn(membersOf(edit).get('replacement')).get('content') ?? '[]';
  const { type, message } = fieldsIn(JSON.parse(target));
  if (type === 'custom_message') return withMembers(target, { content });

  const { role } = fieldsIn(message);
  const needsBlocks = role === 'assistant' || role === 'toolResult';
  if (!needsBlocks && role !== 'user' && role !== 'custom' && role !== 'hookMessage') return target;
  const blocks =
    needsBlocks && content.startsWith('"') ? `[{"type":"text","text":${content}}]` : content;
  return withMembers(target, { message: withMembers(exactMessageIn(target), { content: blocks }) });
}
