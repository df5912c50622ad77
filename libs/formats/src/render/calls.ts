// Rewrites the names, ids and inputs of tool calls into forms that providers accept.

import { LIMITS } from '#domain';
import { nestsDeeperThan } from '#json';
import { isFields } from '../core/fields.js';
import { jsonIn } from '../json/lenient.js';

const INVALID_CHARACTERS = /[^\w-]/g;
const MAX_SUFFIX_LENGTH = 8;

export const toolName = (name: string, maxLength: number): string =>
  name.replace(INVALID_CHARACTERS, '_').slice(0, maxLength) || 'tool';

/** Assigns unique, valid call ids. Each depends only on earlier ones, so ids are stable as a context grows. */
export class CallIds {
  private readonly taken = new Set<string>();
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly isValid: (id: string) => boolean,
    private readonly maxLength: number,
  ) {}

  take(wanted: string): string {
    const fits = wanted !== '' && wanted.length <= this.maxLength && this.isValid(wanted);
    const stem =
      wanted.replace(INVALID_CHARACTERS, '_').slice(0, this.maxLength - MAX_SUFFIX_LENGTH) ||
      'call';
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

const isObject = (text: string): boolean =>
  !nestsDeeperThan(text, LIMITS.nesting) && isFields(jsonIn(text));

/** Returns a call's input as a JSON object's text. Free text and truncated JSON are wrapped as `{ input }`. */
export function objectInput(input: string): string {
  if (input.trim() === '') return '{}';
  return isObject(input) ? input.trim() : JSON.stringify({ input });
}
