import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { user } from '../../support/messages.js';
import { refusalOf } from '../../support/providers/provider-rules.js';
import { rendered, repairsIn, TARGETS } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const messages = [user('Hi.')];
const string = { type: 'string' };
const objectWith = (properties, more) => ({ type: 'object', properties, ...more });

async function contextWith(provider, state) {
  const session = api.session();
  await session.call('PUT', 'state', { state });
  await session.append(messages);
  return rendered(session, provider);
}

const toolIn = (provider, schema, more) =>
  provider === 'anthropic'
    ? { name: 'f', input_schema: schema, ...more }
    : { type: 'function', function: { name: 'f', parameters: schema, ...more } };

const schemaOf = (tool) => tool.input_schema ?? tool.function.parameters;

/** The schema that the provider is given in place of one that it refuses. */
async function mended(provider, schema) {
  const tools = [toolIn(provider, schema, { strict: true })];
  expect(refusalOf(provider, { tools, messages })).toBeDefined();
  const context = await contextWith(provider, { tools });
  expect(repairsIn(context)).toEqual(['changed_tool']);
  expect(JSON.stringify(context.tools)).not.toContain('strict');
  return schemaOf(context.tools[0]);
}

describe.each(TARGETS)('for %s', (provider) => {
  test('a choice of required properties moves to the description', async () => {
    const anyOf = [{ required: ['url'] }, { required: ['path'] }];
    const properties = { url: string, path: string };
    expect(await mended(provider, objectWith(properties, { anyOf, description: 'Get.' }))).toEqual(
      objectWith(properties, {
        description: `Get.\n\nThe input must also match this schema: ${JSON.stringify({ anyOf })}`,
      }),
    );
  });

  test('a union has the properties of all its branches, and requires what all require', async () => {
    const branch = (action, more) =>
      objectWith({ action: { const: action }, [more]: string }, { required: ['action', more] });
    const oneOf = [branch('add', 'title'), { $ref: '#/$defs/remove' }];
    const schema = await mended(provider, { oneOf, $defs: { remove: branch('remove', 'id') } });
    expect(schema.properties).toEqual({
      action: { anyOf: [{ const: 'add' }, { const: 'remove' }] },
      title: string,
      id: string,
    });
    expect(schema.required).toEqual(['action']);
  });

  test('an intersection requires what any part requires, even if it refers to itself', async () => {
    const base = objectWith({ a: string }, { required: ['a'], allOf: [{ $ref: '#/$defs/base' }] });
    const allOf = [{ $ref: '#/$defs/base' }, objectWith({ b: string }, { required: ['b'] })];
    expect(await mended(provider, { type: 'object', allOf, $defs: { base } })).toMatchObject(
      objectWith({ a: string, b: string }, { required: ['a', 'b'] }),
    );
  });

  test("other dialects' keywords become those of JSON Schema 2020-12", async () => {
    const given = objectWith({
      name: { type: 'STRING', required: true },
      size: { type: 'int', minimum: 0, exclusiveMinimum: true },
      pair: { type: 'array', items: [string, { type: 'any' }], additionalItems: false },
      short: 'string',
    });
    const expected = {
      name: string,
      size: { type: 'integer', exclusiveMinimum: 0 },
      pair: { type: 'array', prefixItems: [string, {}], items: false },
      short: string,
    };
    expect(await mended(provider, given)).toEqual(objectWith(expected, { required: ['name'] }));
  });

  test('a nested union, and properties that are named like keywords, stay', async () => {
    const inner = { anyOf: [string, objectWith({ $top: string })], default: { type: 'INT' } };
    const schema = objectWith({ anyOf: inner, required: string, type: string, items: true });
    const tools = [toolIn(provider, schema)];
    expect(await contextWith(provider, { tools })).toMatchObject({ tools, repairs: [] });
  });

  test('tools in namespaces and without a type are listed, and named prompts are joined', async () => {
    const parameters = objectWith({ path: string });
    const inner = [
      { type: 'function', name: 'read', parameters },
      { type: 'custom', name: 'patch', format: { type: 'text' } },
    ];
    const tools = [
      { type: 'namespace', name: 'files', tools: inner },
      { name: 'ls', parameters },
    ];
    const system = [
      { name: 'role', text: 'One.' },
      { name: 'rules', text: 'Two.' },
    ];
    const context = await contextWith(provider, { tools, system });
    expect(context.tools.map((tool) => [(tool.function ?? tool).name, schemaOf(tool)])).toEqual([
      ['read', parameters],
      ['patch', objectWith({ input: string }, { required: ['input'] })],
      ['ls', parameters],
    ]);
    expect(JSON.stringify([context.system, context.messages])).toMatch(/One.*Two/);
  });
});

test('a property whose name Anthropic refuses keeps that name, in the description', async () => {
  const given = objectWith({ $filter: string, top: string }, { additionalProperties: false });
  expect(await mended('anthropic', given)).toEqual(
    objectWith(
      { top: string },
      { description: 'The input has these properties too: {"$filter":{"type":"string"}}' },
    ),
  );
});

test('OpenAI needs `items` in an array, and takes no `not` at the top', async () => {
  const given = objectWith({ tags: { type: ['array', 'null'] } }, { not: { required: ['x'] } });
  expect(await mended('openai-chat', given)).toEqual(
    objectWith(
      { tags: { type: ['array', 'null'], items: {} } },
      { description: expect.stringContaining('{"not":{"required":["x"]}}') },
    ),
  );
});
