import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    id: `truncationParent condenseParent condenseId truncationId`,
    label: `ts isSummary isTruncationMarker modelId providerId mode modality`,
    counts: `metrics`,
    content: `modelInfo media`,
  }),
};
