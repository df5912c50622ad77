import { RequestMethod, type INestApplication, type Type } from '@nestjs/common';
import { METHOD_METADATA, PATH_METADATA } from '@nestjs/common/constants.js';
import { ModulesContainer, Reflector } from '@nestjs/core';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import type { Needs } from '../access/authorization.js';
import { answerSchemas, refTo, requestSchema } from './openapi-schemas.js';
import { Spec, type RouteSpec } from './route.js';

const WRITE_HEADERS = {
  'Idempotency-Key': 'Makes a retry safe.',
  'Anabranch-Actor': 'Who is acting, where there are no tokens.',
};

const PROBLEM = {
  description: 'An RFC 9457 problem. Its `code` is stable, and its `detail` says what to do.',
  content: { 'application/problem+json': { schema: refTo('Problem') } },
};

interface DeclaredRoute extends RouteSpec {
  readonly operationId: string;
  readonly tag: string;
  readonly method: string;
  readonly path: string;
}

function* routesOf(app: INestApplication): Generator<DeclaredRoute> {
  const reflector = app.get(Reflector);
  for (const { controllers } of app.get(ModulesContainer).values()) {
    for (const controller of controllers.keys() as Iterable<Type<Record<string, () => unknown>>>) {
      const methods = Object.getOwnPropertyDescriptors(controller.prototype as object);
      for (const [operationId, { value }] of Object.entries(methods)) {
        const handler = value as () => unknown;
        const spec = reflector.get(Spec, handler) as RouteSpec | undefined;
        if (!spec) continue;
        const parts = [controller, handler].flatMap((one) =>
          reflector.get<string>(PATH_METADATA, one).split('/'),
        );
        const path = `/${parts.filter(Boolean).join('/')}`.replace(/:(\w+)/g, '{$1}');
        const method = RequestMethod[reflector.get<RequestMethod>(METHOD_METADATA, handler)];
        yield {
          ...spec,
          operationId,
          tag: controller.name.replace(/Controller$/, ''),
          method,
          path,
        };
      }
    }
  }
}

function describeNeeds({ scopes, isBranchAware }: Needs): string {
  if (scopes.length === 0) return 'Needs no token.';
  const which = isBranchAware ? '' : ', from a token that is not confined to a branch';
  return `Needs the scope ${scopes.map((scope) => `\`${scope}\``).join(' or ')}${which}.`;
}

function parametersOf({ method, path, query, headers }: DeclaredRoute): object[] {
  const text = { type: 'string' };
  const { properties, required } = requestSchema(query ?? Object);
  return [
    ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: text,
    })),
    // In a query string, a list is one comma-separated value.
    ...Object.entries(properties).map(([name, { description, ...schema }]) => ({
      name,
      in: 'query',
      required: required?.includes(name) ?? false,
      description,
      schema: schema.items ? { ...text, example: schema.items.enum?.[0] } : schema,
    })),
    ...Object.entries({ ...(method !== 'GET' && WRITE_HEADERS), ...headers }).map(
      ([name, description]) => ({ name, in: 'header', required: false, description, schema: text }),
    ),
  ];
}

function operationOf(route: DeclaredRoute): object {
  const { operationId, tag, summary, needs, body, answer } = route;
  const json = (name?: string): object => ({
    'application/json': { schema: name ? refTo(name) : {} },
  });
  const file = { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } };
  return {
    operationId,
    tags: [tag],
    summary,
    description: describeNeeds(needs),
    security: needs.scopes.length > 0 ? [{ bearer: [] }] : undefined,
    parameters: parametersOf(route),
    requestBody: body && {
      required: body === 'file',
      content: body === 'file' ? file : json(body.name),
    },
    responses: {
      200: { description: 'Done.', content: json(answer === 'file' ? undefined : answer) },
      default: PROBLEM,
    },
  };
}

function describeApi(app: INestApplication): OpenAPIObject {
  const about = new DocumentBuilder()
    .setTitle('Anabranch')
    .setDescription(
      'Version control for AI-agent sessions. Percent-encode keys, names and refs in paths.',
    )
    .setVersion('1')
    .addBearerAuth()
    .setLicense('MIT', 'https://opensource.org/license/mit')
    .build();
  const paths: OpenAPIObject['paths'] = {};
  const schemas = answerSchemas();
  for (const route of routesOf(app)) {
    const { path, method, body } = route;
    paths[path] = { ...paths[path], [method.toLowerCase()]: operationOf(route) };
    if (body && body !== 'file') schemas[body.name] = requestSchema(body);
  }
  return { ...about, paths, components: { ...about.components, schemas } };
}

export function serveDocs(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Anabranch API',
    // By default the page would send the document's address to an outside validator.
    swaggerOptions: { validatorUrl: null },
  });
}
