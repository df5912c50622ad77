// The tools of a state, in one provider's shape, whichever they were given in.

import { elementsOf, membersOf, objectOf, withMembers } from '#json';
import { fieldsIn, isFields, stringIn } from '../core/fields.js';
import { toolName } from './calls.js';
import type { Repairs } from './repairs.js';
import { quoted } from './request.js';

export const LONGEST_NAME = { anthropic: 128, 'openai-chat': 64 } as const;
export type Provider = keyof typeof LONGEST_NAME;

const SCHEMA_FIELD = { anthropic: 'input_schema', 'openai-chat': 'parameters' } as const;
const ANY_INPUT = '{"type":"object","properties":{}}';
/** Anthropic's built-in tools have a date in their type. */
const BUILT_IN = /_\d{8}$|^mcp_toolset$/;

interface Tool {
  readonly name?: string;
  readonly text: string;
}

function objectSchema(given: string | undefined): string {
  if (!given?.startsWith('{')) return ANY_INPUT;
  return withMembers(given, { type: '"object"' });
}

function toolFor(provider: Provider, text: string, repairs: Repairs): Tool | undefined {
  const tool = fieldsIn(JSON.parse(text));
  const type = stringIn(tool.type) ?? 'function';
  if (provider === 'anthropic' && BUILT_IN.test(type)) return { name: stringIn(tool.name), text };
  const isWrapped = isFields(tool[type]);
  const given = stringIn((isWrapped ? fieldsIn(tool[type]) : tool).name);
  if (given === undefined || (type !== 'function' && type !== 'custom')) return undefined;

  const definition = (isWrapped && membersOf(text).get(type)) || text;
  const members = membersOf(definition);
  const name = toolName(given, LONGEST_NAME[provider]);
  const renamed = name === given ? {} : { name: quoted(name) };
  const schema =
    members.get('input_schema') ?? members.get('parameters') ?? members.get('inputSchema');
  if (name !== given || (schema && schema !== objectSchema(schema))) repairs.add('changed_tool');

  const field = SCHEMA_FIELD[provider];
  const isOwn = provider === 'anthropic' ? 'input_schema' in tool : isWrapped && 'type' in tool;
  if (isOwn) {
    const mended = { ...renamed, ...(members.has(field) && { [field]: objectSchema(schema) }) };
    const inner = withMembers(definition, mended);
    return { name, text: isWrapped ? withMembers(text, { [type]: inner }) : inner };
  }
  const description = members.get('description');
  const converted = withMembers(objectOf([['name', quoted(name)]]), {
    description: description?.startsWith('"') ? description : undefined,
    [field]: objectSchema(schema),
  });
  const wrapped = `{"type":"function","function":${converted}}`;
  return { name, text: provider === 'anthropic' ? converted : wrapped };
}

export function toolsFor(
  provider: Provider,
  tools: string | undefined,
  repairs: Repairs,
): string[] {
  const kept = new Map<string, string>();
  for (const text of elementsOf(tools?.startsWith('[') ? tools : '[]')) {
    const tool = toolFor(provider, text, repairs);
    const key = tool?.name ?? text;
    if (tool && !kept.has(key)) kept.set(key, tool.text);
    else repairs.add('dropped_tool');
  }
  return [...kept.values()];
}
