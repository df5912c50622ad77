import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    label: `lc source_type`,
    counts: `usage_metadata`,
    content: `kwargs content_blocks invalid_tool_calls tool_call_chunks`,
    data: `artifact`,
    notes: `additional_kwargs response_metadata`,
  }),
};
