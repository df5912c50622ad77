import { ERASED, type Structure } from '../core/structure.js';

export const structure: Structure = {
  erasedMedia({ parent, isInList }) {
    const role = parent?.label('role') ?? '';
    if (role === 'assistant') return { type: 'output_text', text: ERASED };
    const isResult = /_(output|result)$/.test(parent?.label('type') ?? '');
    return role !== '' || (isResult && isInList) ? { type: 'input_text', text: ERASED } : undefined;
  },
};
