import { Readable } from 'node:stream';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Anabranch } from '#client';
import { createMcpServer, type Host } from '#mcp';

const STOPPING = { code: 'unavailable', detail: 'This instance is stopping.' };

/** The tools have no way in but the API's routes, as the caller, so every check of those holds for them. */
function clientFor({ server, headers, id }: FastifyRequest): Anabranch {
  const { authorization, 'anabranch-actor': actor } = headers;
  const asCaller = {
    'x-request-id': id,
    ...(authorization !== undefined && { authorization }),
    ...(actor !== undefined && { 'anabranch-actor': actor }),
  };
  return new Anabranch({
    retries: 0,
    async fetch(url, init) {
      if (!server.server.listening) return Response.json(STOPPING, { status: 503 });
      const { statusCode, rawPayload } = await server.inject({
        url,
        method: init.method as 'GET',
        headers: { ...(init.headers as Record<string, string>), ...asCaller },
        payload: init.body as string | undefined,
      });
      return new Response(rawPayload, { status: statusCode });
    },
  });
}

/** Nothing outlives the request, so any instance can serve the next. */
export async function answerMcp(
  reply: FastifyReply,
  defaults: Omit<Host, 'client'>,
): Promise<void> {
  const { id, method, url, headers, body } = reply.request;
  const host = { ...defaults, client: clientFor(reply.request) };
  // The tools never change, and a subscription would outlast its token and hold up a shutdown.
  const handler = createMcpHandler(() => createMcpServer(host), { maxSubscriptions: 0 });
  // Fastify has read the body already.
  const request = Object.assign(Readable.from(body ? [body] : []), { method, url, headers });
  reply.hijack().raw.setHeader('x-request-id', id);
  await toNodeHandler(handler)(request, reply.raw);
}
