// Warnings about the parts of a document's messages that a context cannot give to a model.

import { quote } from '#domain';
import type { MessageView, Part } from '../core/view.js';

const MEDIA = { image: 'images', audio: 'recordings', file: 'attached files' } as const;

/** One sentence for each kind of media that is only referred to, and each type of block that is not known. */
export function missingIn(parts: readonly Part[]): string[] {
  const warnings = parts.flatMap((part): string | string[] => {
    if (part.type === 'result') return missingIn(part.parts);
    if (part.type === 'other')
      return `Content of the type ${quote(part.name)} is not understood. It is stored, but left out of a context for a provider.`;
    if (part.type !== 'media' || part.url !== undefined) return [];
    return `The file refers to ${MEDIA[part.kind]} that it does not hold. A context has a placeholder for each.`;
  });
  return [...new Set(warnings)];
}

/** As `missingIn`, for all that a provider is sent of a message. */
export const missingInMessage = (view: MessageView | undefined): string[] =>
  (view?.steps ?? [view]).flatMap((step) => missingIn(step?.parts ?? []));
