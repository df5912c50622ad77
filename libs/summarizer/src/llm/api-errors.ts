// Classifies the errors of a model's API: whether to retry, what to change, and what to advise the user.

/** What to tell the user for each kind of error. Lowering ANABRANCH_LLM_CONTEXT_WINDOW is not advised: it limits answers too. */
const ADVICE = {
  timeout: 'Raise ANABRANCH_LLM_TIMEOUT_SECONDS, or use a faster model',
  'too long': 'Give the model a larger window on its server, or shorten the instructions',
  'over the allowance': "Have the account's limit on tokens raised, or use another model",
  'output limit': 'Use a model that may write longer answers',
  'limit name': 'Check ANABRANCH_LLM_MODEL',
  temperature: 'Check ANABRANCH_LLM_MODEL',
  credentials: 'Check ANABRANCH_LLM_API_KEY',
  'rate limit': "Wait, check the account's quota, or lower ANABRANCH_LLM_CONCURRENCY",
  outage: 'Check ANABRANCH_LLM_BASE_URL, and that the service is up',
  refused: 'Check ANABRANCH_LLM_BASE_URL and ANABRANCH_LLM_MODEL',
};

export interface ApiError {
  readonly kind: keyof typeof ADVICE;
  readonly status: number | undefined;
  /** The server's own explanation if it gave one, or else the SDK's message. */
  readonly message: string;
  /** Set when the same call may succeed later. */
  readonly isTransient: boolean;
  /** Set when a shorter prompt may succeed. */
  readonly isTooLong: boolean;
  readonly retryAfterMs: number | undefined;
}

/** The fields of the SDK's errors. The error classes are not imported, because the SDK is loaded lazily. */
interface SdkError {
  readonly message: string;
  readonly statusCode?: number;
  readonly responseBody?: string;
  readonly responseHeaders?: Readonly<Record<string, string | undefined>>;
  /** The parsed body of a response that had a success status but could not be used. */
  readonly data?: unknown;
}

/** The fields in which servers explain an error. Others, such as `input`, can repeat the transcript. */
const EXPLAINING =
  'error errors message Message msg detail title metadata raw loc param code type'.split(' ');
const MAX_DEPTH = 6;
const CHARACTERS_READ = 2000;

/** Matches a mention of the prompt. Bare "input" and "message" are excluded, as unrelated errors use those words. */
const INPUT =
  /prompt|messages|message size|\binputs\b|input[ _](?:tokens?|length|size|is|and|\(?\d)/;
const OUTPUT_LIMIT =
  /max_?(?:completion|output|new)?_?tokens|(?:completion|output) (?:tokens?|limit|length)|max(?:imum)? (?:output|tokens (?:must|you))/;
const EXCESS =
  /too[ _](?:long|large|big|many|high)|exceed|overflow|(?:longer|larger|greater|more|less) (?:than|or)|at most|reduce|shorten|fewer|\b(?:above|over|beyond|between|range|maximum|limit(?:ed)?|fit|full)\b|[<>]/;
/** Matches a mention of a size. It must not match Go's "context deadline exceeded", which is a timeout. */
const SIZE = /token|length|characters|(?:context|prompt|input)[ _-]?(?:window|size|limit)|n_ctx/;
const WINDOW = /context[ _-]?(?:length|window|size|limit|overflow)|max_(?:model|seq)_len/;
const TOO_LARGE =
  /(?:prompt|input|messages?|request|payload|body|entity|context|conversation|text)(?:(?!\bt(?:ook|ak)|wait)[^.]){0,30}too[ _](?:long|large|big)|(?:prompt|input|conversation)[^.]{0,30}(?:exceed|not fit|n't fit)[^.]{0,30}(?:context(?! deadline)|maximum|limit)/;
const RATE =
  /rate[ _-]?limit|throttl|quota|too many requests|(?:per |\/)(?:sec(?:ond)?|min(?:ute)?|hour|day)\b|\b[tr]p[md]\b|\bwait\b|(?:again|retry) (?:in|after) \d/;

const fieldsOf = (value: unknown): Record<string, unknown> =>
  Object(value) as Record<string, never>;

function wordsIn(value: unknown, depth = 0): string[] {
  if (typeof value === 'string') return value.trim() ? [value] : [];
  if (typeof value !== 'object' || depth > MAX_DEPTH) return [];
  const inner = Array.isArray(value) ? value : EXPLAINING.map((name) => fieldsOf(value)[name]);
  return inner.flatMap((one) => wordsIn(one, depth + 1));
}

/** Finds an error in the body of a response with a success status. Some gateways report errors that way. */
export function errorInside(body: unknown): unknown {
  const { error, object, choices } = fieldsOf(body);
  const inner = object === 'error' ? body : (error ?? fieldsOf(fieldsOf(choices)[0]).error);
  return wordsIn(inner).length > 0 ? inner : undefined;
}

function bodyOf({ responseBody, data }: SdkError): unknown {
  try {
    return responseBody === undefined ? data : JSON.parse(responseBody);
  } catch {
    return responseBody;
  }
}

/** Whether this one request exceeds the account's per-minute token limit, in which case waiting cannot help. */
function isOverAllowance(text: string): boolean {
  const [limit, requested] = [/limit:? (\d+)/, /requested:? ~?(\d+)/].map((pattern) =>
    Number(pattern.exec(text)?.[1]),
  );
  return /too[ _](?:large|big|long)/.test(text) || Number(requested) > Number(limit);
}

function kindOf(status: number, text: string): ApiError['kind'] {
  if (status === 401 || status === 403) return 'credentials';
  const isExcess = EXCESS.test(text);
  if ((status === 429 || RATE.test(text)) && !WINDOW.test(text)) {
    if (status === 413 || isOverAllowance(text)) return 'over the allowance';
    if (status === 429 || status < 300 || status >= 500) return 'rate limit';
    return 'refused';
  }
  if (text.includes('temperature') && status < 500) return 'temperature';
  if (text.includes('max_completion_tokens') && !isExcess) return 'limit name';
  if (isExcess && OUTPUT_LIMIT.test(text) && !INPUT.test(text)) return 'output limit';
  if (status === 413 || TOO_LARGE.test(text) || (isExcess && SIZE.test(text))) return 'too long';
  if (status === 429) return 'rate limit';
  if (WINDOW.test(text) && status < 500) return 'too long';
  // A success status with an unreadable body means that the response broke off, so it counts as an outage.
  return status >= 300 && status < 500 && status !== 408 ? 'refused' : 'outage';
}

function retryAfterMs({ responseHeaders }: SdkError): number | undefined {
  const given = responseHeaders?.['retry-after'];
  if (given === undefined) return undefined;
  const ms = /^[\d.]+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}

/** Prepares a message for matching: lower case, no thousands separators, and no HTML tags. */
const normalized = (message: string): string =>
  message
    .slice(0, CHARACTERS_READ)
    .toLowerCase()
    .replace(/(?<=\d),(?=\d{3}\b)|<[!/a-z][^<>]*>/g, '');

export function readApiError(thrown: unknown, timedOut: boolean): ApiError {
  const error = thrown as SdkError;
  const { statusCode = 200 } = error;
  const explanation = statusCode < 300 ? errorInside(bodyOf(error)) : bodyOf(error);
  const { code } = fieldsOf(explanation);
  const hasOwnStatus = statusCode < 300 && /^[45]\d\d$/.test(String(code));
  const status = hasOwnStatus ? Number(code) : error.statusCode;
  const words = [...new Set(wordsIn(explanation))].join('; ');
  const kind = timedOut ? 'timeout' : kindOf(status ?? 200, normalized(words));
  return {
    kind,
    status,
    message: words || error.message,
    isTransient: kind === 'timeout' || kind === 'rate limit' || kind === 'outage',
    isTooLong: kind === 'too long' || kind === 'over the allowance',
    retryAfterMs: retryAfterMs(error),
  };
}

/** Reads the model's output limit from an error: the largest number in its message that is less than `asked`. */
export function statedOutputLimit({ message }: ApiError, asked: number): number | undefined {
  // Skip three-digit numbers, which are HTTP statuses, and numbers next to a hyphen, which are in model names.
  const counts = normalized(message).match(/(?<![\w.-])\d{4,}(?![\w-])/g) ?? [];
  const lower = counts.map(Number).filter((count) => count < asked);
  return lower.length > 0 ? Math.max(...lower) : undefined;
}

/** Reads the combined limit on prompt and answer from an error, if its message counts both and states a limit. */
export function statedSharedLimit({ message }: ApiError): number | undefined {
  const text = normalized(message);
  if (!OUTPUT_LIMIT.test(text) && !/requested|completion|output/.test(text)) return undefined;
  const found =
    /(?:context[ _](?:length|window|size)|limit)[^\d.]{0,20}(\d{4,})\b(?! \+)/.exec(text) ??
    /(?:>|<=) ?(\d{4,})/.exec(text);
  return found ? Number(found[1]) : undefined;
}

export const adviceFor = ({ kind }: ApiError): string => ADVICE[kind];
