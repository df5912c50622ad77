import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    id: `parentId targetId fromId firstKeptEntryId appendParentId sessionKey responseId`,
    label: `version api stopReason modelId thinkingLevel customType appendMode kind display cancelled
      truncated excludeFromContext fromHook firstKeptEntryIndex tokensBefore`,
    content: `cwd label errorMessage replacement retainedTail systemMessage provenance
      openclawDeliveryMirror`,
    extras: `toolsAdded toolsRemoved`,
    data: `data sections`,
    notes: `details __openclaw`,
  }),
  notes: fieldKinds({ label: 'runtimeContextCarrier' }),
  kindOf: (name, { parent }) => (name === 'data' && parent ? 'content' : undefined),
};
