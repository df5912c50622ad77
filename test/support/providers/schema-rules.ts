// Checks the schema of a tool's input as the providers would.

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

function* schemasIn(schema) {
  yield schema;
  const { properties, $defs, items, prefixItems, anyOf, oneOf, allOf } = schema ?? {};
  const children = [properties, $defs, prefixItems, anyOf, oneOf, allOf].flatMap((group) =>
    Object.values(group ?? {}),
  );
  for (const child of items === undefined ? children : [...children, items])
    yield* schemasIn(child);
}

function isValid(schema) {
  if (typeof schema === 'boolean') return true;
  if (typeof schema !== 'object' || schema === null || Array.isArray(schema)) return false;
  const { type = [], required = [], exclusiveMinimum = 0, exclusiveMaximum = 0 } = schema;
  return (
    [type].flat().every((name) => TYPES.includes(name)) &&
    Array.isArray(required) &&
    [exclusiveMinimum, exclusiveMaximum].every((bound) => typeof bound === 'number')
  );
}

function* sharedRefusals(schema, refusedAtTop) {
  for (const keyword of refusedAtTop)
    if (keyword in schema) yield `${keyword} is not supported at the top level`;
  if (![...schemasIn(schema)].every(isValid)) yield 'the schema must match draft 2020-12';
}

export function* anthropicSchemaRefusals(schema) {
  yield* sharedRefusals(schema, ['anyOf', 'oneOf', 'allOf']);
  if (Object.keys(schema.properties ?? {}).some((name) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(name)))
    yield 'property keys should match the pattern';
}

export function* openAiSchemaRefusals(schema) {
  yield* sharedRefusals(schema, ['anyOf', 'oneOf', 'allOf', 'enum', 'not']);
  for (const { type, items } of schemasIn(schema))
    if ([type].flat().includes('array') && items === undefined) yield 'array schema missing items';
}
