// Warnings about content in an imported document that cannot be sent to a model.

import { quote } from '#domain';
import type { MessageView, Part } from '../core/view.js';

export const MISSING_FILE =
  'A message names a file that it does not hold. The context lacks that file.';

const MEDIA = { image: 'images', audio: 'recordings', file: 'attached files' } as const;

/** Returns a warning for each kind of media whose bytes are missing, and for each unknown block type. */
export function missingContentIn(parts: readonly Part[]): string[] {
  const warnings = parts.flatMap((part): string | string[] => {
    if (part.type === 'result') return missingContentIn(part.parts);
    if (part.type === 'other')
      return `Content of the type ${quote(part.name)} is not understood. It is stored, but left out of a context for a provider.`;
    if (part.type !== 'media' || part.url !== undefined) return [];
    return `The file refers to ${MEDIA[part.kind]} that it does not hold. A context has a placeholder for each.`;
  });
  return [...new Set(warnings)];
}

/** Like `missingContentIn`, for every part of a message that is sent to a provider. */
export const missingContentOf = (view: MessageView | undefined): string[] =>
  (view?.steps ?? [view]).flatMap((step) => missingContentIn(step?.parts ?? []));
