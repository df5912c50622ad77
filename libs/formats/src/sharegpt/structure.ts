import { ERASED_INPUT, fieldKinds, type Structure } from '../core/structure.js';
import { callParts, kindOf } from './turns.js';

export const structure: Structure = {
  fields: fieldKinds({ label: 'from weight', content: 'value' }),
  // The text of a `function_call` turn is the JSON of its calls.
  erasedText(text, name, turn) {
    const isCall = kindOf({ from: turn.label('from') || turn.label('role') }) === 'call';
    if (!isCall || (name !== 'value' && name !== 'content')) return undefined;
    const calls = callParts(text).flatMap((part) =>
      part.type === 'call'
        ? `{"name":${JSON.stringify(part.name)},"arguments":${ERASED_INPUT}}`
        : [],
    );
    return calls.length > 1 ? `[${calls.join()}]` : calls[0];
  },
};
