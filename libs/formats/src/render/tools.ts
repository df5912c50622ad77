// Converts a state's tool definitions, in any provider's shape, to the shape that one provider needs.

import { membersOf, objectOf, withMembers } from '#json';
import { fieldsIn, isFields, stringIn } from '../core/fields.js';
import { elementsIn, membersIn } from '../json/lenient.js';
import { toolName } from './calls.js';
import type { Repairs } from './repairs.js';
import { quoted, type Provider } from './request.js';
import { schemaFor } from './schemas.js';
import type { ToolChange } from '../anthropic/tool-changes.js';

export type { Provider };

export const MAX_NAME_LENGTH = { anthropic: 128, 'openai-chat': 64 } as const;

const SCHEMA_FIELD = { anthropic: 'input_schema', 'openai-chat': 'parameters' } as const;
/** The schema for a tool that takes free text, whose calls are sent as `{"input": …}`. */
const TEXT_INPUT =
  '{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}';
/** Anthropic's built-in tools have a date in their type. */
const BUILT_IN = /_\d{8}$|^mcp_toolset$/;

interface Tool {
  readonly name?: string;
  readonly text: string;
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
  const name = toolName(given, MAX_NAME_LENGTH[provider]);
  const renamed = name === given ? {} : { name: quoted(name) };
  const schema =
    members.get('input_schema') ?? members.get('parameters') ?? members.get('inputSchema');
  const accepted = schemaFor(provider, schema ?? (type === 'custom' ? TEXT_INPUT : undefined));
  const isRepaired = schema !== undefined && schema !== accepted;
  if (name !== given || isRepaired) repairs.add('changed_tool');

  const field = SCHEMA_FIELD[provider];
  const isOwn = provider === 'anthropic' ? 'input_schema' in tool : isWrapped && 'type' in tool;
  if (isOwn) {
    // `strict` is dropped because it allows only a subset of JSON Schema, which a repaired schema may exceed.
    const repaired = isRepaired && members.has(field) && { [field]: accepted, strict: undefined };
    const inner = withMembers(definition, { ...renamed, ...repaired });
    return { name, text: isWrapped ? withMembers(text, { [type]: inner }) : inner };
  }
  const description = members.get('description');
  const converted = withMembers(objectOf([['name', quoted(name)]]), {
    description: description?.startsWith('"') ? description : undefined,
    [field]: accepted,
  });
  const wrapped = `{"type":"function","function":${converted}}`;
  return { name, text: provider === 'anthropic' ? converted : wrapped };
}

/** Flattens a tool namespace of the Responses API, because other APIs have no namespaces. */
function withoutNamespace(text: string): string[] {
  const members = membersIn(text);
  return members.get('type') === '"namespace"' ? elementsIn(members.get('tools')) : [text];
}

/** `changes` are applied to the list, for a provider that cannot add or remove tools mid-conversation. */
export function toolsFor(
  provider: Provider,
  tools: string | undefined,
  repairs: Repairs,
  changes: readonly ToolChange[] = [],
): string[] {
  const kept = new Map<string, string>();
  for (const text of elementsIn(tools).flatMap(withoutNamespace)) {
    const tool = toolFor(provider, text, repairs);
    const key = tool?.name ?? text;
    if (tool && !kept.has(key)) kept.set(key, tool.text);
    else repairs.add('dropped_tool');
  }
  const removed = new Set<string>();
  for (const { adds, name, definition } of changes) {
    if (name === undefined) continue;
    const key = toolName(name, MAX_NAME_LENGTH[provider]);
    const defined = definition && toolFor(provider, definition, repairs);
    if (defined) kept.set(key, defined.text);
    if (adds) removed.delete(key);
    else removed.add(key);
  }
  if ([...removed].some((name) => kept.has(name))) repairs.add('dropped_tool');
  return [...kept].filter(([name]) => !removed.has(name)).map(([, text]) => text);
}
