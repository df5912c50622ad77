// Node's `fetch` compiles an HTTP parser at its first use, which takes longer than all the rest of a command.
// So the usual request, with JSON both ways, is sent with `node:http`.

import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { ClientOptions } from '#client';

/** The same limit as that of `fetch`. */
const CONNECT_TIMEOUT_MS = 10_000;

/** `fetch` sends these too, and some firewalls refuse a request without them. */
const DEFAULT_HEADERS = { 'user-agent': 'node', accept: '*/*' };

async function send(url: string, init: RequestInit, body?: Buffer): Promise<IncomingMessage> {
  const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'));
  const headers: Record<string, string> = {
    ...DEFAULT_HEADERS,
    ...(init.headers as Record<string, string>),
  };
  if (body) headers['content-length'] = String(body.length);
  const { method, signal } = init;
  const options = { method, headers, signal: signal ?? undefined, timeout: CONNECT_TIMEOUT_MS };
  return new Promise((resolve, reject) => {
    const sent = request(url, options, resolve).on('error', reject);
    sent.on('timeout', () => {
      if (sent.socket?.connecting) sent.destroy(new Error('ETIMEDOUT'));
    });
    sent.end(body);
  });
}

export const quickFetch: NonNullable<ClientOptions['fetch']> = async (url, init) => {
  const { body = '', headers = {}, signal } = init;
  // The client sets `Accept` only for files and live events, whose responses are streamed.
  if (typeof body !== 'string' || 'accept' in headers) return fetch(url, init);
  try {
    // The body is sent as bytes. Node writes a string body together with the headers, as UTF-8, which would corrupt
    // any header that has bytes outside ASCII.
    const response = await send(url, init, body === '' ? undefined : Buffer.from(body));
    const [status, content] = [response.statusCode ?? 0, await text(response)];
    if (status < 300 || status >= 400) return { status, text: () => Promise.resolve(content) };
  } catch (cause) {
    throw signal?.aborted ? signal.reason : new TypeError('fetch failed', { cause });
  }
  // The answer is a redirect, which `fetch` knows how to follow safely.
  return fetch(url, init);
};
