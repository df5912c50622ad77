import { Problem } from '#domain';
import { createApp } from './create-app.js';
import { serveDocs } from './http/openapi.js';
import { Settings, type GivenSettings } from './settings.js';

export interface Server {
  readonly url: string;
  readonly data: string;
  /** The model that writes summaries, if one is configured. */
  readonly model: string | undefined;
  close(): Promise<void>;
}

export async function startServer(given: GivenSettings): Promise<Server> {
  const settings = new Settings(given, true);
  const app = await createApp(settings);
  serveDocs(app);
  try {
    await app.listen(settings.port, settings.host);
  } catch (error) {
    await app.close();
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const reason = code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${code})`;
    throw new Problem(
      'unavailable',
      `Port ${settings.port} ${reason}. Choose another with --port.`,
    );
  }
  const { data, llm } = settings;
  return { url: await app.getUrl(), data, model: llm?.model, close: () => app.close() };
}

export interface Embedded {
  /** Hands a request to the same routes that a server has, with no socket between. */
  readonly fetch: (url: string, init: RequestInit) => Promise<Response>;
  close(): Promise<void>;
}

export async function startEmbedded(given: GivenSettings): Promise<Embedded> {
  const app = await createApp(new Settings(given, false));
  await app.init();
  return {
    async fetch(url, { method, headers, body }) {
      const answer = await app.inject({
        url,
        method: method as 'GET',
        headers: headers as Record<string, string>,
        payload: (body ?? undefined) as string | Buffer | undefined,
      });
      return new Response(answer.rawPayload, { status: answer.statusCode });
    },
    close: () => app.close(),
  };
}
