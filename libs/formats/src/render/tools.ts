// Converts a state's tool definitions, in any provider's shape, to the shape that one provider needs.

import { membersOf, objectOf, withMembers } from '#json';
import { fieldsIn, isFields, stringIn } from '../core/fields.js';
import { elementsIn, membersIn } from '../json/lenient.js';
import { toolName } from './calls.js';
import type { Repairs } from './repairs.js';
import { quoted } from './request.js';
import { schemaFor, type SchemaRules } from './schemas.js';

/** How one provider wants its tools defined. */
export interface ToolRules {
  readonly maxNameLength: number;
  readonly schemaField: string;
  readonly schema: SchemaRules;
  /** Matches the types of the provider's built-in tools, whose definitions are sent unchanged. */
  readonly builtIn?: RegExp;
  /** Set if a definition is nested, as in `{ type: 'function', function: { name, … } }`. */
  readonly isWrapped?: true;
}

/** A message's request to add or remove a tool in the middle of a conversation. */
export interface ToolChange {
  readonly adds: boolean;
  /** The tool's name. Undefined for the tools of an MCP server, whose names only the provider knows. */
  readonly name: string | undefined;
  /** The JSON text of the tool's definition, if the change includes one. */
  readonly definition: string | undefined;
}

/** The schema for a tool that takes free text, whose calls are sent as `{"input": …}`. */
const TEXT_INPUT =
  '{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}';

interface Tool {
  readonly name?: string;
  readonly text: string;
}

function toolFor(rules: ToolRules, text: string, repairs: Repairs): Tool | undefined {
  const tool = fieldsIn(JSON.parse(text));
  const type = stringIn(tool.type) ?? 'function';
  if (rules.builtIn?.test(type)) return { name: stringIn(tool.name), text };
  const isWrapped = isFields(tool[type]);
  const given = stringIn((isWrapped ? fieldsIn(tool[type]) : tool).name);
  if (given === undefined || (type !== 'function' && type !== 'custom')) return undefined;

  const definition = (isWrapped && membersOf(text).get(type)) || text;
  const members = membersOf(definition);
  const name = toolName(given, rules.maxNameLength);
  const renamed = name === given ? {} : { name: quoted(name) };
  const schema =
    members.get('input_schema') ?? members.get('parameters') ?? members.get('inputSchema');
  const accepted = schemaFor(rules.schema, schema ?? (type === 'custom' ? TEXT_INPUT : undefined));
  const isRepaired = schema !== undefined && schema !== accepted;
  if (name !== given || isRepaired) repairs.add('changed_tool');

  const field = rules.schemaField;
  const isOwn = rules.isWrapped ? isWrapped && 'type' in tool : field in tool;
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
  return { name, text: rules.isWrapped ? wrapped : converted };
}

/** Flattens a tool namespace of the Responses API, because other APIs have no namespaces. */
function withoutNamespace(text: string): string[] {
  const members = membersIn(text);
  return members.get('type') === '"namespace"' ? elementsIn(members.get('tools')) : [text];
}

/** Converts tool definitions for one provider. `changes` are mid-conversation additions and removals to apply to the list. */
export function toolsFor(
  rules: ToolRules,
  tools: string | undefined,
  repairs: Repairs,
  changes: readonly ToolChange[] = [],
): string[] {
  const kept = new Map<string, string>();
  for (const text of elementsIn(tools).flatMap(withoutNamespace)) {
    const tool = toolFor(rules, text, repairs);
    const key = tool?.name ?? text;
    if (tool && !kept.has(key)) kept.set(key, tool.text);
    else repairs.add('dropped_tool');
  }
  const removed = new Set<string>();
  for (const { adds, name, definition } of changes) {
    if (name === undefined) continue;
    const key = toolName(name, rules.maxNameLength);
    const defined = definition && toolFor(rules, definition, repairs);
    if (defined) kept.set(key, defined.text);
    if (adds) removed.delete(key);
    else removed.add(key);
  }
  if ([...removed].some((name) => kept.has(name))) repairs.add('dropped_tool');
  return [...kept].filter(([name]) => !removed.has(name)).map(([, text]) => text);
}
