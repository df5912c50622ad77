// pi logs its system prompt and tools as a series of changes. Each system message may extend the opening text, set or
// remove named sections, and add or remove tools. A compaction contains the result of all earlier changes.

import { fieldsIn, isFields, listIn, stringIn, type Fields } from '../core/fields.js';
import type { Prompt } from '../core/log.js';
import { textBlocksOf } from '../shared/blocks.js';

const NO_PROMPT: Prompt = { system: [], tools: [] };

export const changesPrompt = ({ type, message }: Fields): boolean =>
  type === 'compaction' || (type === 'message' && fieldsIn(message).role === 'system');

const byName = (items: readonly Fields[]): Map<unknown, Fields> =>
  new Map(items.map((item) => [item.name, item]));

const isSection = ({ name }: Fields): boolean => typeof name === 'string';

/** Applies a system message. The state stores opening text as `{ text }`, and sections as `{ name, text }`. */
function systemAfter(before: readonly Fields[], { content, sections }: Fields): Fields[] {
  const added = { text: textBlocksOf(content).join('\n') };
  const opening = [...before.filter((part) => !isSection(part)), added];
  const named = byName(before.filter(isSection));
  for (const [name, text] of Object.entries(fieldsIn(sections))) {
    if (typeof text === 'string') named.set(name, { name, text });
    else named.delete(name);
  }
  return [...opening, ...named.values()].filter(({ text }) => text !== '');
}

function toolsAfter(before: readonly Fields[], { toolsAdded, toolsRemoved }: Fields): Fields[] {
  const tools = byName(before);
  for (const tool of listIn(toolsRemoved)) tools.delete(fieldsIn(tool).name);
  for (const tool of listIn(toolsAdded).filter(isFields)) tools.set(tool.name, tool);
  return [...tools.values()];
}

export function promptAfter(line: Fields, before: Prompt): Prompt {
  const isCompaction = line.type === 'compaction';
  const { system, tools } = isCompaction ? NO_PROMPT : before;
  const message = fieldsIn(isCompaction ? line.systemMessage : line.message);
  return { system: systemAfter(system, message), tools: toolsAfter(tools, message) };
}

/** Builds one system message that gives pi the system prompt and the tools of a state. */
export function systemMessageOf({ system, tools }: Fields, timestamp: number): Fields {
  const parts = listIn(system).map((part) => (isFields(part) ? part : { text: part }));
  const opening = parts
    .filter((part) => !isSection(part))
    .flatMap(({ text }) => stringIn(text) ?? []);
  const sections = parts.filter(isSection).map(({ name, text }) => [name, stringIn(text) ?? '']);
  return {
    role: 'system',
    content: stringIn(system) ?? opening.join('\n\n'),
    sections: Object.fromEntries(sections),
    toolsAdded: listIn(tools).filter(
      (tool) => isFields(tool) && 'name' in tool && 'parameters' in tool,
    ),
    timestamp,
  };
}
