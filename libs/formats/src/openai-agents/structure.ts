import { fieldKinds, type Structure } from '../core/structure.js';
import { structure as responses } from '../openai-responses/structure.js';

export const structure: Structure = {
  ...responses,
  fields: fieldKinds({ content: '$bytes' }),
  notes: fieldKinds({ id: 'call_id', label: 'type execution' }),
};
