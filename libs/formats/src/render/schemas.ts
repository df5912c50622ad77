// Rewrites a tool's input schema into a form that a provider accepts, since one bad schema fails the whole request. Any
// constraint that has to be removed is explained to the model in the schema's description.

import { arrayOf, compact, membersOf, objectOf, withMembers } from '#json';
import { stringIn } from '../core/fields.js';
import { elementsIn, membersIn } from '../json/lenient.js';
import { quoted } from './request.js';
import { withValidKeywords } from './schema-keywords.js';

const ANY_INPUT = '{"type":"object","properties":{}}';
const MAX_DEPTH = 8;

/** The limits that one provider puts on schemas. */
export interface SchemaRules {
  readonly refusedAtRoot: readonly string[];
  readonly propertyName?: RegExp;
  readonly arraysNeedItems?: true;
}

/** What a schema says about an object's properties. Schemas and required names are JSON text. */
interface Shape {
  readonly properties: ReadonlyMap<string, string>;
  readonly required: readonly string[];
}

/** Merges shapes. If they give one property different schemas, those are combined under `keyword`. */
function combined(shapes: readonly Shape[], keyword: 'allOf' | 'anyOf'): Shape {
  const variants = new Map<string, Set<string>>();
  const timesRequired = new Map<string, number>();
  for (const { properties, required } of shapes) {
    for (const [name, schema] of properties)
      variants.set(name, (variants.get(name) ?? new Set<string>()).add(compact(schema)));
    for (const name of required) timesRequired.set(name, (timesRequired.get(name) ?? 0) + 1);
  }
  const schemaOf = (all: string[]): string =>
    all.length === 1 ? all.join() : objectOf([[keyword, arrayOf(all)]]);
  return {
    properties: new Map(Array.from(variants, ([name, all]) => [name, schemaOf([...all])])),
    required: [...timesRequired]
      .filter(([, times]) => keyword === 'allOf' || times === shapes.length)
      .map(([name]) => name),
  };
}

/** Collects a schema's properties, including those from `allOf`, `anyOf`, `oneOf` and `$ref`. */
function flattened(root: string): Shape {
  const unvisited = new Map<unknown, string>();
  for (const section of ['$defs', 'definitions'])
    for (const [name, schema] of membersIn(membersOf(root).get(section)))
      unvisited.set(`#/${section}/${name}`, schema);

  function shapeOf(schema: string, depth: number): Shape {
    const members = membersIn(depth < MAX_DEPTH ? schema : undefined);
    const reference: unknown = JSON.parse(members.get('$ref') ?? 'null');
    const target = unvisited.get(reference);
    // Following each reference once ends cycles, and keeps the result no larger than the schema.
    unvisited.delete(reference);
    const shapesOf = (schemas: string[]): Shape[] => schemas.map((one) => shapeOf(one, depth + 1));
    const own = {
      properties: membersIn(members.get('properties')),
      required: elementsIn(members.get('required')),
    };
    const parts = shapesOf([...(target ? [target] : []), ...elementsIn(members.get('allOf'))]);
    const choices = ['anyOf', 'oneOf'].map((keyword) =>
      combined(shapesOf(elementsIn(members.get(keyword))), 'anyOf'),
    );
    return combined([own, ...parts, ...choices], 'allOf');
  }
  return shapeOf(root, 0);
}

function withNote(schema: string, note: string): string {
  const description = stringIn(JSON.parse(membersOf(schema).get('description') ?? 'null'));
  return withMembers(schema, {
    description: quoted(description ? `${description}\n\n${note}` : note),
  });
}

function withoutRootKeywords(schema: string, refused: readonly string[]): string {
  const removed = [...membersOf(schema)].filter(([keyword]) => refused.includes(keyword));
  if (removed.length === 0) return schema;
  const { properties, required } = flattened(schema);
  const plain = withMembers(schema, {
    ...Object.fromEntries(removed.map(([keyword]) => [keyword, undefined])),
    properties: objectOf(properties),
    required: required.length > 0 ? arrayOf(required) : undefined,
  });
  return withNote(plain, `The input must also match this schema: ${compact(objectOf(removed))}`);
}

/** Moves properties whose names the provider refuses into the schema's description. Renaming would break the caller's code. */
function withAcceptedNames(schema: string, valid: RegExp): string {
  const properties = [...membersIn(membersOf(schema).get('properties'))];
  const refused = properties.filter(([name]) => !valid.test(name));
  if (refused.length === 0) return schema;
  const open = withMembers(schema, {
    properties: objectOf(properties.filter(([name]) => valid.test(name))),
    additionalProperties: undefined,
  });
  return withNote(open, `The input has these properties too: ${compact(objectOf(refused))}`);
}

/** Returns a schema that the provider accepts, which is the same text if no change is needed. */
export function schemaFor(rules: SchemaRules, given: string | undefined): string {
  if (!given?.startsWith('{')) return ANY_INPUT;
  const object = withMembers(given, { type: '"object"' });
  const valid = withValidKeywords(object, rules.arraysNeedItems === true);
  const plain = withoutRootKeywords(valid, rules.refusedAtRoot);
  return rules.propertyName ? withAcceptedNames(plain, rules.propertyName) : plain;
}
