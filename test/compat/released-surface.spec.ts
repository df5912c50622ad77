// test/released holds what has been promised. ANABRANCH_TEST_PROMISE=1 adds what is new to it, and never takes anything out.

import { readFileSync, writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { inCheckout } from '../support/folders.js';
import { overHttp } from '../support/mcp.js';
import { factsOfApi, publicNames } from '../support/public-surface.js';

let url, document;
beforeAll(async () => {
  ({ url } = await new Deployment().serve());
  document = await (await fetch(`${url}/openapi.json`)).json();
});

function without(all, some) {
  const known = new Set(some);
  return [...new Set(all)].filter((fact) => !known.has(fact));
}

function holdsTo(name, text, factsIn) {
  const file = inCheckout(`test/released/${name}`);
  const [promised, present] = [readFileSync(file, 'utf8'), text].map((one) => [...factsIn(one)]);
  expect({ removed: without(promised, present) }).toEqual({ removed: [] });
  if (process.env.ANABRANCH_TEST_PROMISE) writeFileSync(file, text);
  else expect({ notYetPromised: without(present, promised) }).toEqual({ notYetPromised: [] });
}

test('the HTTP API has all that it has ever had', () => {
  holdsTo('openapi.json', `${JSON.stringify(document, null, 1)}\n`, (text) =>
    factsOfApi(JSON.parse(text)),
  );
});

test('so have the exports, the command and the MCP tools', async () => {
  const { tools } = await (await overHttp(url)).client.listTools();
  holdsTo('names.txt', `${publicNames(tools).join('\n')}\n`, (text) =>
    text.split('\n').filter(Boolean),
  );
});

test.each([
  ['a route that is gone', ({ paths }) => delete paths['/v1/audit'], 'GET /v1/audit'],
  [
    'a field of an answer that is gone',
    ({ components }) => delete components.schemas.Job.properties.before,
    'answer.before',
  ],
  [
    'one that may now be null',
    ({ components }) => (components.schemas.Job.properties.id.nullable = true),
    'answer.id is never null',
  ],
  [
    'a new field that a request must have',
    ({ components }) => components.schemas.ForkDto.required.push('why'),
    'body needs only [name]',
  ],
])('%s counts as a break', (_, change, fact) => {
  const changed = structuredClone(document);
  change(changed);
  expect(without(factsOfApi(document), factsOfApi(changed))).toContainEqual(
    expect.stringContaining(fact),
  );
});
