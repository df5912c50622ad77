import { isDeepStrictEqual } from 'node:util';
import { membersOf } from '#json';
import { fieldsIn, type Fields } from '../core/fields.js';
import { Repairs } from '../render/repairs.js';
import { toolsFor } from '../render/tools.js';
import { systemBlocks } from './system-prompt.js';
import { ANTHROPIC_TOOLS } from './tools.js';

const unmarked = (text: string): Fields => ({ ...fieldsIn(JSON.parse(text)), cache_control: null });

function promptOf(state: string): unknown {
  const members = membersOf(state);
  const tools = toolsFor(ANTHROPIC_TOOLS, members.get('tools'), new Repairs()).map(unmarked);
  return { system: systemBlocks(members.get('system')).map(unmarked), tools: new Set(tools) };
}

/** Whether two session states have the same system prompt and tools, ignoring tool order, key order and cache markers. */
export const samePrompt = (a: string, b: string): boolean =>
  isDeepStrictEqual(promptOf(a), promptOf(b));
