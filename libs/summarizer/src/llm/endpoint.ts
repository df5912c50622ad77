// Connects to a model's server through the AI SDK.

import type { LanguageModel } from 'ai';

export const LLM_PROVIDERS = ['anthropic', 'openai-compatible'] as const;

export interface Endpoint {
  readonly provider: (typeof LLM_PROVIDERS)[number];
  readonly model: string;
  /** The URL may have a query string, which may contain a secret. */
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  /** The time limit for each call. */
  readonly timeoutMs: number;
}

/** Node's built-in fetch gives up after waiting this long for response headers. */
const FETCH_TIMEOUT_MS = 300_000;
/** Shorter query values, such as `1`, are not redacted, because they would also match ordinary text. */
const SHORTEST_SECRET = 4;

let untimedFetch: Promise<typeof fetch> | undefined;

async function fetchWithoutTimeouts(): Promise<typeof fetch> {
  const undici = await import('undici');
  const dispatcher = new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  // Node's fetch is a bundled copy of undici's, so the cast only bridges their different declared types.
  const send = undici.fetch as unknown as (url: unknown, init: object) => Promise<Response>;
  return (url, init) => send(url, { ...init, dispatcher });
}

/** The SDK appends its path to the base URL, so the query string is removed here and added back to each request. */
async function connectionTo(endpoint: Endpoint): Promise<{ baseURL: string; fetch: typeof fetch }> {
  const { baseUrl, timeoutMs } = endpoint;
  const { origin, pathname, search } = new URL(baseUrl);
  const send =
    timeoutMs < FETCH_TIMEOUT_MS ? fetch : await (untimedFetch ??= fetchWithoutTimeouts());
  return { baseURL: origin + pathname, fetch: (url, init) => send((url as string) + search, init) };
}

/** `limitName` is the name that an OpenAI-compatible server expects for the output token limit. */
export async function sdkModel(endpoint: Endpoint, limitName: string): Promise<LanguageModel> {
  const { provider, model, apiKey } = endpoint;
  const connection = await connectionTo(endpoint);
  if (provider === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    // Pass an empty key rather than none, or the SDK would send the ANTHROPIC_API_KEY from the environment.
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

/** Redacts the API key and the URL's query values, which a server's error message may repeat. */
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
