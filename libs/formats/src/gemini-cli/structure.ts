import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    id: `sessionId projectHash $rewindTo`,
    label: `startTime lastUpdated kind thought`,
    counts: `tokens`,
    content: `$set messages toolCalls thoughts subject description functionCall functionResponse
      inlineData fileData displayContent`,
    data: `resultDisplay`,
  }),
  notes: fieldKinds({ content: 'output error' }),
  kindOf(name, { field }) {
    if (name === 'response') return 'notes';
    return name === 'name' && field === 'toolCalls' ? 'id' : undefined;
  },
};
