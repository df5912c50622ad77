// Where a model's server is, and how it is reached.

import type { LanguageModel } from 'ai';

export const LLM_PROVIDERS = ['anthropic', 'openai-compatible'] as const;

export interface Endpoint {
  readonly provider: (typeof LLM_PROVIDERS)[number];
  readonly model: string;
  /** It may have a query, which may hold a secret. */
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  /** For each call. */
  readonly timeoutMs: number;
}

/** Node's own fetch waits no longer than this for an answer's headers. */
const FETCH_TIMEOUT_MS = 300_000;
/** A shorter value in a query, such as `1`, would also match ordinary text. */
const SHORTEST_SECRET = 4;

let patientFetch: Promise<typeof fetch> | undefined;

async function fetchWithoutTimeouts(): Promise<typeof fetch> {
  const undici = await import('undici');
  const dispatcher = new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  // Node's fetch is another copy of undici's, so the two differ only in their declared types.
  const send = undici.fetch as unknown as (url: unknown, init: object) => Promise<Response>;
  return (url, init) => send(url, { ...init, dispatcher });
}

/** The SDK appends its path to the end of a base URL, so the query is put back after that. */
async function connectionTo({
  baseUrl,
  timeoutMs,
}: Endpoint): Promise<{ baseURL: string; fetch: typeof fetch }> {
  const { origin, pathname, search } = new URL(baseUrl);
  const send =
    timeoutMs < FETCH_TIMEOUT_MS ? fetch : await (patientFetch ??= fetchWithoutTimeouts());
  return { baseURL: origin + pathname, fetch: (url, init) => send((url as string) + search, init) };
}

/** `limitName` is what an OpenAI-compatible server calls the limit on an answer's tokens. */
export async function sdkModel(endpoint: Endpoint, limitName: string): Promise<LanguageModel> {
  const { provider, model, apiKey } = endpoint;
  const connection = await connectionTo(endpoint);
  if (provider === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    // Without a key of its own, the SDK would send whichever ANTHROPIC_API_KEY it finds.
    return createAnthropic({ ...connection, apiKey: apiKey ?? '' })(model);
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({
    ...connection,
    name: provider,
    apiKey,
    transformRequestBody: ({ max_tokens, ...body }: Record<string, unknown>) => ({
      ...body,
      [limitName]: max_tokens,
    }),
  })(model);
}

/** A server's error can repeat the key or the URL that it was sent. */
export function withoutSecrets(text: string, { baseUrl, apiKey }: Endpoint): string {
  const { search, searchParams } = new URL(baseUrl);
  const pairs = search.slice(1).split('&');
  const values = [...pairs.map((pair) => pair.replace(/^[^=]*=/, '')), ...searchParams.values()];
  const inQuery = [...pairs, ...values, ...values.map(encodeURIComponent)].filter(
    ({ length }) => length >= SHORTEST_SECRET,
  );
  return [...inQuery, ...(apiKey ? [apiKey] : [])]
    .sort((a, b) => b.length - a.length)
    .reduce((rest, one) => rest.replaceAll(one, one === apiKey ? '[key]' : '[query]'), text);
}
