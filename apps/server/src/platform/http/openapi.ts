import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { z } from 'zod';
import { answers } from '#contract';

/** Swagger sees only those that a controller takes with `@Param`. */
function declarePathParameters({ paths }: OpenAPIObject): void {
  for (const [path, operations] of Object.entries(paths)) {
    const inPath = Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: { type: 'string' },
    }));
    for (const operation of Object.values(operations) as { parameters: { in: string }[] }[])
      operation.parameters = [
        ...inPath,
        ...operation.parameters.filter((one) => one.in !== 'path'),
      ];
  }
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
  const document = SwaggerModule.createDocument(app, about, {
    operationIdFactory: (_, method) => method,
  });
  declarePathParameters(document);
  // As 'input', an object is left open: later releases add fields to answers.
  const schemas = Object.entries(answers).map(([name, schema]): [string, object] => [
    name,
    z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }),
  ]);
  const components = {
    schemas: { ...document.components?.schemas, ...Object.fromEntries(schemas) },
  };
  return { ...document, components };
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
