import { isDeepStrictEqual } from 'node:util';
import { fieldsIn, isFields } from '../fields.js';

function promptOf(state: string): unknown {
  const { system, tools } = fieldsIn(JSON.parse(state));
  const unmarked = (value: unknown): unknown => {
    if (!isFields(value)) return value;
    const { cache_control, ...rest } = value;
    return rest;
  };
  const blocks = typeof system === 'string' ? [{ type: 'text', text: system }] : system;
  const nameOf = (tool: unknown): string => JSON.stringify(fieldsIn(tool).name ?? '');
  const listed: unknown[] = Array.isArray(tools) ? tools : [];
  return {
    system: Array.isArray(blocks) ? blocks.map(unmarked) : [],
    tools: listed.map(unmarked).sort((a, b) => nameOf(a).localeCompare(nameOf(b))),
  };
}

/** Whether two states are the same to a signature. The order of tools and keys, and cache markers, are not part of one. */
export const samePrompt = (a: string, b: string): boolean =>
  isDeepStrictEqual(promptOf(a), promptOf(b));
