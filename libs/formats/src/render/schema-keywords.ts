// Rewrites keywords of older or looser schema dialects as JSON Schema 2020-12, which providers validate against.

import { arrayOf, membersOf, withMembers } from '#json';
import { elementsIn, membersIn } from '../json/lenient.js';
import { quoted, type Changes } from './request.js';

/** How deep nested schemas are rewritten. Each level rescans the text inside it, so a limit keeps the time linear. */
const MAX_DEPTH = 32;

const SCHEMA_KEYWORDS = ['items', 'additionalProperties', 'contains', 'not', 'if', 'then', 'else'];
const SCHEMA_LIST_KEYWORDS = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const SCHEMA_MAP_KEYWORDS = ['properties', 'patternProperties', '$defs', 'definitions'];

const TYPES = new Map<string, string>([
  ...['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'].map(
    (type) => [type, type] as const,
  ),
  // Python's type names, which are common in schemas that were generated from a function's signature.
  ['dict', 'object'],
  ['list', 'array'],
  ['tuple', 'array'],
  ['str', 'string'],
  ['float', 'number'],
  ['int', 'integer'],
  ['bool', 'boolean'],
]);

type Members = ReadonlyMap<string, string>;

/** Normalises a `type` keyword. Returns undefined, which allows any value, if one of its types is unknown. */
function validType(json: string | undefined): string | undefined {
  if (json === undefined) return undefined;
  const given: unknown[] = [JSON.parse(json)].flat();
  const types = given.map((type) =>
    typeof type === 'string' ? TYPES.get(type.toLowerCase()) : undefined,
  );
  if (types.length === 0 || types.includes(undefined)) return undefined;
  if (types.every((type, at) => type === given[at])) return json;
  return JSON.stringify(json.startsWith('[') ? [...new Set(types)] : types[0]);
}

/** Builds a schema's `required` list, including properties marked in the Draft 3 style, with their own `required: true`. */
function validRequired(members: Members): string | undefined {
  const given = members.get('required');
  const marked = [...membersIn(members.get('properties'))]
    .filter(([, property]) => membersIn(property).get('required') === 'true')
    .map(([name]) => quoted(name));
  const listed = elementsIn(given);
  const names = [...new Set([...listed.filter((name) => name.startsWith('"')), ...marked])];
  if (given?.startsWith('[') && names.join() === listed.join()) return given;
  return names.length > 0 ? arrayOf(names) : undefined;
}

/** Converts a Draft 4 or OpenAPI 3.0 bound, which is made exclusive by a boolean flag, to the numeric 2020-12 form. */
function validBound(members: Members, bound: string, exclusive: string): Changes {
  const flag = members.get(exclusive);
  if (flag === 'true') return { [exclusive]: members.get(bound), [bound]: undefined };
  return flag === 'false' ? { [exclusive]: undefined } : {};
}

/** Converts a tuple from the old form, a list in `items`, to the `prefixItems` of JSON Schema 2020-12. */
function validTuple(members: Members): Changes {
  const items = members.get('items');
  if (!items?.startsWith('[')) return {};
  const prefixItems = elementsIn(items).length > 0 ? items : undefined;
  return { prefixItems, items: members.get('additionalItems'), additionalItems: undefined };
}

function withValidChildren(schema: string, valid: (child: string) => string): string {
  const changes: Changes = {};
  for (const [keyword, json] of membersOf(schema)) {
    if (SCHEMA_KEYWORDS.includes(keyword)) {
      changes[keyword] = valid(json);
    } else if (SCHEMA_LIST_KEYWORDS.includes(keyword)) {
      const given = elementsIn(json);
      const children = given.map(valid);
      if (children.length === 0) changes[keyword] = undefined;
      else if (children.join() !== given.join()) changes[keyword] = arrayOf(children);
    } else if (SCHEMA_MAP_KEYWORDS.includes(keyword)) {
      const children = Array.from(membersIn(json), ([name, one]) => [name, valid(one)] as const);
      changes[keyword] = withMembers(
        json.startsWith('{') ? json : '{}',
        Object.fromEntries(children),
      );
    }
  }
  return withMembers(schema, changes);
}

/** Normalises a schema; a valid one is returned unchanged. With `needsItems`, every array gets `items`. */
export function withValidKeywords(schema: string, needsItems: boolean, depth = 0): string {
  if (schema === 'true' || schema === 'false' || depth === MAX_DEPTH) return schema;
  // A schema that is just a type's name, such as `"string"`, is shorthand for a schema of that type.
  const object = schema.startsWith('{') ? schema : `{"type":${schema}}`;
  const members = membersOf(object);
  const type = validType(members.get('type'));
  let valid = withMembers(object, {
    type,
    required: validRequired(members),
    ...(members.get('description') === 'null' && { description: undefined }),
    ...validBound(members, 'minimum', 'exclusiveMinimum'),
    ...validBound(members, 'maximum', 'exclusiveMaximum'),
    ...validTuple(members),
  });
  if (needsItems && type?.includes('"array"') && !membersOf(valid).has('items'))
    valid = withMembers(valid, { items: '{}' });
  return withValidChildren(valid, (child) => withValidKeywords(child, needsItems, depth + 1));
}
