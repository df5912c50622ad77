import { type Structure } from '../core/structure.js';

export const structure: Structure = {
  textTypeFor({ parent, isInList }) {
    const role = parent?.label('role') ?? '';
    if (role === 'assistant') return 'output_text';
    const isResult = /_(output|result)$/.test(parent?.label('type') ?? '');
    return role !== '' || (isResult && isInList) ? 'input_text' : 'text';
  },
};
