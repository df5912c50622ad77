import { resolve } from 'node:path';
import type { Resuming } from '../core/log.js';

export const resuming: Resuming = {
  // pi appends to the file that it is given, whatever its name.
  prepare: (file) => Promise.resolve({ command: ['pi', '--session', resolve(file)] }),
};
