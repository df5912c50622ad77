import { Readable } from 'node:stream';
import { createApp } from './create-app.js';
import { JobQueue } from './features/summaries/job-queue.js';
import { Settings, type GivenSettings } from './platform/settings/settings.js';

export interface Embedded {
  /** Hands a request to the same routes that a server has, with no socket between. */
  readonly fetch: (url: string, init: RequestInit) => Promise<Response>;
  /** Resolves when the jobs that its requests have set off are done. Nobody else may be there to do them. */
  finishJobs(): Promise<void>;
  close(): Promise<void>;
}

export async function startEmbedded(given: GivenSettings): Promise<Embedded> {
  const app = await createApp(new Settings(given, false));
  await app.init();
  return {
    async fetch(url, { method, headers, body }) {
      // Files and live events are passed on as they come.
      const isStream = new Headers(headers).has('accept');
      const answer = await app.inject({
        url,
        method: method as 'GET',
        headers: headers as Record<string, string>,
        payload:
          body instanceof ReadableStream
            ? Readable.fromWeb(body)
            : ((body ?? undefined) as string | Buffer | undefined),
        payloadAsStream: isStream,
      });
      const content = isStream ? Readable.toWeb(answer.stream()) : answer.rawPayload;
      const type = { 'content-type': String(answer.headers['content-type']) };
      return new Response(content, { status: answer.statusCode, headers: type });
    },
    finishJobs: () => app.get(JobQueue).finished(),
    close: () => app.close(),
  };
}
