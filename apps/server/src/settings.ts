import { resolve } from 'node:path';
import { Problem } from '#domain';
import { LLM_PROVIDERS, type LlmSettings } from '#summarizer';
import { isLoopbackName } from './http/loopback.js';

/** As typed, in a flag or a variable. */
export interface GivenSettings {
  readonly data: string;
  readonly host?: string;
  readonly port?: string;
  readonly llmProvider?: string;
  readonly llmModel?: string;
  readonly llmBaseUrl?: string;
  readonly llmApiKey?: string;
  readonly llmTimeoutSeconds?: string;
  readonly jobLeaseSeconds?: string;
}

/** Going on without these would put data, or trust, somewhere other than the operator meant. */
const UNSUPPORTED = ['ESDB_URL', 'REDIS_URL', 'AUTH_SECRET', 'AUTH_JWKS_URL'];

const wrong = (name: string, complaint: string): Problem =>
  new Problem('invalid_request', `ANABRANCH_${name} ${complaint}.`);

function seconds(name: string, given: string | undefined, standard: number): number {
  const value = Number(given ?? standard);
  if (value >= 0.1 && value <= 86_400) return Math.round(value * 1000);
  throw wrong(name, 'must be a number of seconds from 0.1 to 86400');
}

export class Settings {
  readonly data: string;
  readonly host: string;
  readonly port: number;
  readonly llm: LlmSettings | undefined;
  readonly leaseMs: number;

  constructor(
    given: GivenSettings,
    /** A server looks for the work that others left. One command does only its own. */
    readonly sweeps: boolean,
    environment: NodeJS.ProcessEnv = process.env,
  ) {
    const unsupported = UNSUPPORTED.find((name) => environment[`ANABRANCH_${name}`]);
    if (unsupported) {
      throw wrong(
        unsupported,
        'is set, but this version runs only on SQLite and without authentication. Unset it',
      );
    }
    this.data = resolve(given.data);
    this.host = given.host ?? '127.0.0.1';
    if (!isLoopbackName(this.host)) {
      throw wrong('HOST', 'must be a loopback address, since this version has no authentication');
    }
    this.port = Number(given.port ?? 7433);
    if (!Number.isInteger(this.port) || this.port < 0 || this.port > 65_535) {
      throw wrong('PORT', 'must be a whole number from 0 to 65535');
    }
    this.llm = llmSettings(given);
    this.leaseMs = seconds('JOB_LEASE_SECONDS', given.jobLeaseSeconds, 30);
  }
}

/** Half a configuration is refused: it must not end in an extractive summary that nobody wanted. */
function llmSettings(given: GivenSettings): LlmSettings | undefined {
  const { llmProvider, llmModel: model, llmBaseUrl, llmApiKey: apiKey } = given;
  if ((llmProvider ?? model ?? llmBaseUrl ?? apiKey) === undefined) return undefined;

  const provider = LLM_PROVIDERS.find((name) => name === llmProvider);
  if (!provider) throw wrong('LLM_PROVIDER', `must be ${LLM_PROVIDERS.join(' or ')}`);
  if (model === undefined) throw wrong('LLM_MODEL', 'must name the model that writes summaries');
  if (provider === 'anthropic' && (llmBaseUrl ?? apiKey) === undefined) {
    throw wrong('LLM_API_KEY', 'must be set for anthropic');
  }
  if (apiKey !== undefined && !/^[!-~]+$/.test(apiKey)) {
    throw wrong('LLM_API_KEY', 'must not hold spaces, line breaks or characters outside ASCII');
  }
  const baseUrl = llmBaseUrl ?? (provider === 'anthropic' ? 'https://api.anthropic.com/v1' : '');
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw wrong(
      'LLM_BASE_URL',
      'must be an http(s) URL without credentials, such as http://localhost:11434/v1',
    );
  }
  const timeoutMs = seconds('LLM_TIMEOUT_SECONDS', given.llmTimeoutSeconds, 300);
  return { provider, model, baseUrl, apiKey, timeoutMs };
}
