// Writes dist/type-schemas.json, the part of the OpenAPI document that comes from the TypeScript source:
// the schema of each type of event, and the comments of the requests' fields.

import { writeFileSync } from 'node:fs';
import { createGenerator } from 'ts-json-schema-generator';

const definitionsIn = (path, type) =>
  createGenerator({
    path,
    tsconfig: 'tsconfig.json',
    skipTypeCheck: true,
    additionalProperties: true,
    encodeRefs: false,
  }).createSchema(type).definitions;

/** OpenAPI allows no brackets in a name, such as those of a generic type. */
const nameOf = (type) => type.replace(/\W/g, '');

/** A replacer that turns JSON Schema into OpenAPI 3.0, which has no `const`, no list of types and no type `null`. */
function asOpenApi(key, schema) {
  if (key === '$ref') return `#/components/schemas/${nameOf(schema.split('/').at(-1))}`;
  if (schema?.const !== undefined) return { ...schema, const: undefined, enum: [schema.const] };
  const choices = Array.isArray(schema?.type)
    ? schema.type.map((type) => ({ type }))
    : schema?.anyOf;
  if (!choices) return schema;
  const anyOf = choices.filter(({ type }) => type !== 'null');
  const nullable = anyOf.length < choices.length || undefined;
  return {
    description: schema.description,
    nullable,
    ...(anyOf.length === 1 && anyOf[0].type ? anyOf[0] : { anyOf }),
  };
}

const mapEntries = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => change(key, value)));

const { EventData, ...named } = definitionsIn('libs/domain/src/events/*.ts', 'EventData');
const requests = definitionsIn('libs/contract/src/requests/*.ts', '*');
const schemas = {
  events: EventData.properties,
  named: mapEntries(named, (type, schema) => [nameOf(type), schema]),
  comments: mapEntries(requests, (type, { properties = {} }) => [
    type,
    mapEntries(properties, (name, { description }) => [name, description]),
  ]),
};
writeFileSync('dist/type-schemas.json', JSON.stringify(schemas, asOpenApi));
