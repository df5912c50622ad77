// Tool calls in a form that a provider takes.

import { LIMITS } from '#domain';
import { nestsDeeperThan } from '#json';
import { isFields } from '../core/fields.js';

const ODD = /[^\w-]/g;
const LONGEST_SUFFIX = 8;

export const toolName = (name: string, longest: number): string =>
  name.replace(ODD, '_').slice(0, longest) || 'tool';

/** Hands out ids. An id depends only on those before it, so a longer context starts the same. */
export class CallIds {
  private readonly taken = new Set<string>();
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly isValid: (id: string) => boolean,
    private readonly longest: number,
  ) {}

  take(wanted: string): string {
    const fits = wanted !== '' && wanted.length <= this.longest && this.isValid(wanted);
    const stem = wanted.replace(ODD, '_').slice(0, this.longest - LONGEST_SUFFIX) || 'call';
    let id = fits ? wanted : stem;
    while (this.taken.has(id)) {
      const count = (this.counts.get(stem) ?? 1) + 1;
      this.counts.set(stem, count);
      id = `${stem}_${count}`;
    }
    this.taken.add(id);
    return id;
  }
}

function isObject(text: string): boolean {
  try {
    return !nestsDeeperThan(text, LIMITS.nesting) && isFields(JSON.parse(text));
  } catch {
    return false;
  }
}

/** An input as the text of a JSON object. Free text, and JSON that was cut off, go inside one. */
export function objectInput(input: string): string {
  if (input.trim() === '') return '{}';
  return isObject(input) ? input.trim() : JSON.stringify({ input });
}
