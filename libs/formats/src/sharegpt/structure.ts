import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    label: `from weight`,
    content: `value`,
  }),
};
