// The tools of a state, in one provider's shape, whichever they were given in.

import { elementsOf, membersOf, objectOf } from '#json';
import { fieldsIn, isFields } from '../fields.js';
import { toolName } from './calls.js';
import type { Repairs } from './repairs.js';

export const LONGEST_NAME = { anthropic: 128, 'openai-chat': 64 } as const;
export type Provider = keyof typeof LONGEST_NAME;

const ANY_INPUT = '{"type":"object","properties":{}}';

function isOwn(provider: Provider, tool: unknown): boolean {
  const { type, input_schema, ...rest } = fieldsIn(tool);
  if (provider === 'openai-chat') return typeof type === 'string' && isFields(rest[type]);
  // Anthropic's built-in tools have a date in their type.
  return input_schema !== undefined || /_\d{8}$|^mcp_toolset$/.test(String(type));
}

function converted(provider: Provider, text: string): string | undefined {
  if (!text.startsWith('{')) return undefined;
  const outer = membersOf(text);
  const inner = outer.get('function') ?? outer.get('custom');
  const members = inner?.startsWith('{') ? membersOf(inner) : outer;
  const name: unknown = JSON.parse(members.get('name') ?? 'null');
  const type: unknown = JSON.parse(outer.get('type') ?? '"function"');
  if (typeof name !== 'string' || (type !== 'function' && type !== 'custom')) return undefined;

  const given =
    members.get('input_schema') ?? members.get('parameters') ?? members.get('inputSchema');
  const schema = membersOf(given?.startsWith('{') ? given : ANY_INPUT);
  if (!schema.has('type')) schema.set('type', '"object"');
  const description = members.get('description');
  const fields: [string, string][] = [
    ['name', JSON.stringify(toolName(name, LONGEST_NAME[provider]))],
  ];
  if (description?.startsWith('"')) fields.push(['description', description]);
  if (provider === 'anthropic') return objectOf([...fields, ['input_schema', objectOf(schema)]]);
  return `{"type":"function","function":${objectOf([...fields, ['parameters', objectOf(schema)]])}}`;
}

export function toolsFor(
  provider: Provider,
  tools: string | undefined,
  repairs: Repairs,
): string[] {
  return [...elementsOf(tools?.startsWith('[') ? tools : '[]')].flatMap((text) => {
    const tool = isOwn(provider, JSON.parse(text)) ? text : converted(provider, text);
    if (tool === undefined) repairs.add('dropped_tool');
    return tool ?? [];
  });
}
