import { createRequire } from 'node:module';
import { z } from 'zod';
import { answers, fieldsOf, type Dto, type FieldSchema } from '#contract';
import type { EventType } from '#domain';

interface ObjectSchema {
  readonly type: 'object';
  readonly properties: Readonly<Record<string, FieldSchema>>;
  readonly required: readonly string[] | undefined;
}

/** The event types and request comments that the build extracts from the TypeScript source. */
interface TypeSchemas {
  /** The schema of `data` for each event type. `named` has the schemas that these refer to. */
  readonly events: Record<EventType, object>;
  readonly named: Record<string, object>;
  /** The comment of each request field, by class name and then by field name. */
  readonly comments: Partial<Record<string, Record<string, string>>>;
}

const typeSchemas = (): TypeSchemas =>
  createRequire(import.meta.url)('#type-schemas') as TypeSchemas;

export const refTo = (name: string): { $ref: string } => ({ $ref: `#/components/schemas/${name}` });

export function requestSchema(dto: Dto): ObjectSchema {
  const fields = [...fieldsOf(dto)];
  const comments = typeSchemas().comments[dto.name];
  const required = fields.filter(([, field]) => field.required).map(([name]) => name);
  const properties = fields.map(
    ([name, { schema }]) => [name, { ...schema, description: comments?.[name] }] as const,
  );
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: required.length > 0 ? required : undefined,
  };
}

/** Makes `Event` a discriminated union, so that a generated client knows the shape of `data` from `type`. */
function eventSchemas(anyEvent: object | undefined): Record<string, object> {
  const { events, named } = typeSchemas();
  const schemas: Record<string, object> = { ...named, AnyEvent: { ...anyEvent } };
  const mapping: Record<string, string> = {};
  for (const [type, data] of Object.entries(events)) {
    const properties = { type: { type: 'string', enum: [type] }, data: refTo(`${type}Data`) };
    schemas[`${type}Data`] = data;
    schemas[`${type}Event`] = {
      allOf: [refTo('AnyEvent'), { type: 'object', properties, required: ['type', 'data'] }],
    };
    mapping[type] = refTo(`${type}Event`).$ref;
  }
  const oneOf = Object.values(mapping).map(($ref) => ({ $ref }));
  return { ...schemas, Event: { oneOf, discriminator: { propertyName: 'type', mapping } } };
}

export function answerSchemas(): Record<string, object> {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(answers)) registry.add(schema, { id });
  // With `io: 'input'` objects are left open, as they must be, since later releases add fields to answers.
  const { schemas } = z.toJSONSchema(registry, {
    target: 'openapi-3.0',
    io: 'input',
    uri: (id) => refTo(id).$ref,
  });
  for (const schema of Object.values(schemas)) delete schema.$id;
  const events = eventSchemas(schemas.Event);
  return { ...events, ...schemas, Event: { ...events.Event } };
}
