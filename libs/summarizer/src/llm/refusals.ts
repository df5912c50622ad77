// What a failed call of a model means: whether to try again, and what to tell the user.

const ADVICE = {
  timeout:
    'Raise ANABRANCH_LLM_TIMEOUT_SECONDS, or lower ANABRANCH_LLM_CONTEXT_WINDOW for smaller parts',
  'too long': 'Use a model with a larger window, or shorter instructions',
  parameter: 'Check ANABRANCH_LLM_MODEL',
  credentials: 'Check ANABRANCH_LLM_API_KEY',
  'rate limit': 'Wait, or lower ANABRANCH_LLM_CONCURRENCY',
  outage: 'Check ANABRANCH_LLM_BASE_URL, and that the service is up',
  refused: 'Check ANABRANCH_LLM_BASE_URL and ANABRANCH_LLM_MODEL',
};

export interface Refusal {
  readonly kind: keyof typeof ADVICE;
  readonly status: number | undefined;
  readonly message: string;
  /** The same call may succeed later. */
  readonly isPassing: boolean;
  readonly retryAfterMs: number | undefined;
}

/** The fields of the SDK's `APICallError`. Its class is not loaded until a model is called. */
interface CallError {
  readonly message: string;
  readonly statusCode?: number;
  readonly responseBody?: string;
  readonly responseHeaders?: Readonly<Record<string, string | undefined>>;
}

/** As Anthropic, OpenAI and llama.cpp put it. */
const TOO_LONG =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens/i;

function kindOf({ statusCode: status, message, responseBody = '' }: CallError): Refusal['kind'] {
  if (status === 401 || status === 403) return 'credentials';
  if (status === 429) return 'rate limit';
  if (status === 413 || (status === 400 && TOO_LONG.test(message + responseBody)))
    return 'too long';
  if (status === 400 && message.includes('max_completion_tokens')) return 'parameter';
  // A success that could not be read is an answer that broke off.
  return status !== undefined && status >= 300 && status < 500 && status !== 408
    ? 'refused'
    : 'outage';
}

function retryAfterMs({ responseHeaders }: CallError): number | undefined {
  const given = responseHeaders?.['retry-after'];
  if (given === undefined) return undefined;
  const ms = /^[\d.]+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}

export function readRefusal(thrown: unknown, timedOut: boolean): Refusal {
  const error = thrown as CallError;
  const kind = timedOut ? 'timeout' : kindOf(error);
  return {
    kind,
    status: error.statusCode,
    message: error.message,
    isPassing: kind === 'timeout' || kind === 'rate limit' || kind === 'outage',
    retryAfterMs: retryAfterMs(error),
  };
}

export const adviceFor = ({ kind }: Refusal): string => ADVICE[kind];
