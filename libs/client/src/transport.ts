import { piecesOf } from '#json';
import { AnabranchError } from './error.js';
import { rememberText } from './exact.js';

export interface ClientOptions {
  /** `http://127.0.0.1:7433` if absent. */
  readonly url?: string;
  /** The name that this client's writes are recorded under. */
  readonly actor?: string;
  /** How often to try again when the server is away or an answer is lost. 6 if absent. */
  readonly retries?: number;
  /** For each try. 60,000 if absent. */
  readonly timeoutMs?: number;
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export interface Call {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The segments after `/v1`, not yet encoded. */
  readonly path: readonly string[];
  readonly query?: object;
  readonly body?: object;
  readonly idempotencyKey?: string;
  /** How long the server is asked to hold the answer back. */
  readonly waitMs?: number;
}

const RETRIED_STATUSES = new Set([429, 502, 503, 504]);
const NEVER_SENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);

const invalid = (message: string): AnabranchError => new AnabranchError('invalid_request', message);

function encode(text: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw invalid(`${JSON.stringify(text)} is not well-formed Unicode.`);
  }
}

function segment(text: string): string {
  // A URL would resolve these away, and a call about a checkpoint would reach its whole session.
  if (['', '.', '..'].includes(text)) throw invalid(`"${text}" is not a key, a name or a ref.`);
  return encode(text);
}

/** A header holds bytes, and the server reads them as UTF-8. */
function headerValue(name: string, text: string): string {
  if (/^[^\p{Cc}]{1,510}$/u.test(text))
    return String.fromCharCode(...new TextEncoder().encode(text));
  throw invalid(`${name} must be 1 to 255 characters without control characters.`);
}

function problemIn(status: number, text: string): AnabranchError | undefined {
  try {
    const problem = JSON.parse(text) as Record<string, unknown>;
    const { code, detail, type, title, status: _, ...facts } = problem;
    if (typeof code === 'string' && typeof detail === 'string')
      return new AnabranchError(code, detail, facts, status);
  } catch {
    // A proxy's page, or some other service.
  }
  return undefined;
}

interface Failure {
  readonly error: AnabranchError;
  readonly retry: boolean;
  readonly mayHaveWritten: boolean;
}

export class Transport {
  private readonly base: string;

  constructor(private readonly options: ClientOptions) {
    const given = options.url ?? 'http://127.0.0.1:7433';
    const url = URL.canParse(given) ? new URL(given) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
      throw invalid('The URL must be like http://127.0.0.1:7433, without a user name or password.');
    }
    this.base = url.origin + url.pathname.replace(/\/$/, '');
  }

  async json<Answer extends object>(call: Call): Promise<Answer> {
    const text = await this.text(call);
    try {
      const answer = JSON.parse(text) as Answer;
      rememberText(answer, text);
      return answer;
    } catch {
      throw this.notAnabranch(200);
    }
  }

  /** Every try of a write carries the same idempotency key, so it takes effect at most once. */
  async text(call: Call): Promise<string> {
    const idempotencyKey =
      call.method === 'GET' ? undefined : (call.idempotencyKey ?? crypto.randomUUID());
    const url = this.urlOf(call);
    const init = this.initOf(call, idempotencyKey);
    let mayHaveWritten = false;

    for (let tries = 0; ; tries++) {
      const result = await this.tryOnce(url, init, call.waitMs ?? 0);
      if (typeof result === 'string') return result;
      if (!result.retry) throw result.error;
      mayHaveWritten ||= result.mayHaveWritten;
      if (tries >= (this.options.retries ?? 6)) {
        if (idempotencyKey === undefined || !mayHaveWritten) throw result.error;
        throw new AnabranchError(
          'outcome_unknown',
          `The write may or may not have been stored. Repeat it with the idempotency key ${idempotencyKey} to settle it.`,
          { idempotencyKey },
        );
      }
      const pause = Math.min(100 * 2 ** tries, 5000) * (0.5 + Math.random() / 2);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  private async tryOnce(url: string, init: RequestInit, waitMs: number): Promise<string | Failure> {
    const { fetch: send = fetch, timeoutMs = 60_000 } = this.options;
    let status: number;
    let text: string;
    try {
      const response = await send(url, {
        ...init,
        signal: AbortSignal.timeout(timeoutMs + waitMs),
      });
      status = response.status;
      text = await response.text();
    } catch (failure) {
      const { cause, name } = failure as {
        cause?: { code?: string; message?: string };
        name?: string;
      };
      const reason = cause?.code ?? cause?.message ?? name ?? 'no reason given';
      const message = `No answer from ${this.base} (${reason}). Check the URL, and that "anabranch serve" is running.`;
      return {
        error: new AnabranchError('unavailable', message),
        retry: true,
        mayHaveWritten: !NEVER_SENT.has(reason),
      };
    }
    if (status < 300) return text;
    const problem = problemIn(status, text);
    const mayHaveWritten = problem ? problem.code === 'outcome_unknown' : status !== 429;
    return {
      error: problem ?? this.notAnabranch(status),
      retry: RETRIED_STATUSES.has(status),
      mayHaveWritten,
    };
  }

  private notAnabranch(status: number): AnabranchError {
    const message = `${this.base} answered ${status}, and not as Anabranch does. Check the URL and any proxy.`;
    return new AnabranchError('unavailable', message, {}, status);
  }

  private urlOf({ path, query = {} }: Call): string {
    const parameters = Object.entries(query)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${encode(String(value))}`);
    return `${this.base}/v1/${path.map(segment).join('/')}${parameters.length > 0 ? '?' : ''}${parameters.join('&')}`;
  }

  private initOf({ method, body }: Call, idempotencyKey: string | undefined): RequestInit {
    const { actor } = this.options;
    const headers: Record<string, string> = {};
    if (actor !== undefined) headers['anabranch-actor'] = headerValue('The actor', actor);
    if (idempotencyKey !== undefined)
      headers['idempotency-key'] = headerValue('An idempotency key', idempotencyKey);
    if (!body) return { method, headers };
    const isFile = body instanceof Uint8Array;
    headers['content-type'] = isFile ? 'application/octet-stream' : 'application/json';
    return { method, headers, body: isFile ? body : piecesOf(body).join('') };
  }
}
