import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { McpQuery } from '#contract';
import { Problem } from '#domain';
import { sendProblem } from '../../platform/http/problems.js';
import { readQuery } from '../../platform/http/request-reader.js';

/** Adds `/mcp` to Fastify directly, so it is not in the OpenAPI document. Authentication and host checks still apply. */
export function serveMcp(app: NestFastifyApplication, allowedDataRules: readonly string[]): void {
  const fastify = app.getHttpAdapter().getInstance();
  fastify.all('/mcp', async (request, reply) => {
    try {
      const { session, branch } = readQuery(McpQuery, request);
      if (session === undefined && branch !== undefined)
        throw new Problem('invalid_request', '"branch" is a branch of "session". Give that too.');
      // Imported lazily, because every CLI command loads this file and few of them serve MCP.
      const { answerMcp } = await import('./exchange.js');
      await answerMcp(reply, { session, branch, allowedDataRules });
    } catch (error) {
      sendProblem(reply, error);
    }
  });
}
