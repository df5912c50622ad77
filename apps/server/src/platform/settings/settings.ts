import { resolve } from 'node:path';
import { tokenSettings, type TokenSettings } from '#access';
import { isDataRule, type Instance } from '#domain';
import { parseEsdbUrl, type EsdbAddress } from '#event-log';
import type { LlmSettings } from '#summarizer';
import { parseRedisUrl, type RedisAddress } from '#projections';
import { isLoopbackName } from './allowed-hosts.js';
import {
  isOn,
  milliseconds,
  oneOf,
  parsed,
  wholeNumber,
  wrong,
  type GivenSettings,
} from './given.js';
import { llmSettings } from './llm-settings.js';
import { defaultPolicy } from './policy-settings.js';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

const namesIn = (list = ''): string[] => list.split(/[\s,]+/).filter(Boolean);

export class Settings {
  readonly data: string;
  readonly esdb: EsdbAddress | undefined;
  readonly esdbNamespace: string;
  readonly redis: RedisAddress | undefined;
  readonly windowIdleMs: number;
  /** Absent when there is no authentication. */
  readonly tokens: TokenSettings | undefined;
  readonly requestsPerSecond: number | undefined;
  readonly host: string;
  readonly port: number;
  readonly allowedHosts: readonly string[];
  readonly logLevel: (typeof LOG_LEVELS)[number];
  readonly drainMs: number;
  readonly slowReaderMs: number;
  readonly llm: LlmSettings | undefined;
  readonly usesBranchModel: boolean;
  readonly allowedDataRules: readonly string[];
  readonly summaryTokens: number;
  readonly jobsAtOnce: number;
  readonly digestsPerHour: number;
  readonly leaseMs: number;
  readonly instance: Instance;

  constructor(
    given: GivenSettings,
    /** A server looks for the work that others left. One command does only its own. */
    readonly isServer: boolean,
  ) {
    this.data = resolve(given.data);
    this.esdb = parsed('ESDB_URL', given.esdbUrl, parseEsdbUrl);
    this.esdbNamespace = given.esdbNamespace ?? 'anabranch';
    if (!/^[\w-]{1,64}$/.test(this.esdbNamespace)) {
      throw wrong('ESDB_NAMESPACE', 'must be 1 to 64 letters, digits, "_" or "-"');
    }
    this.redis = parsed('REDIS_URL', given.redisUrl, parseRedisUrl);
    this.windowIdleMs = milliseconds('WINDOW_IDLE_SECONDS', given.windowIdleSeconds ?? 3600, {
      most: 30 * 86_400,
    });

    this.tokens = tokenSettings(given);
    this.requestsPerSecond =
      given.rateLimit === 'off'
        ? undefined
        : wholeNumber('RATE_LIMIT', given.rateLimit ?? 500, 1, 1_000_000);
    this.host = hostToListenOn(given, this.tokens !== undefined);
    this.port = wholeNumber('PORT', given.port ?? 7433, 0, 65_535);
    this.allowedHosts = namesIn(given.allowedHosts?.toLowerCase());
    if (!this.allowedHosts.every((name) => /^[\w.-]+$/.test(name))) {
      throw wrong(
        'ALLOWED_HOSTS',
        'must be host names with commas between them, without ports or wildcards',
      );
    }
    this.logLevel = oneOf('LOG_LEVEL', given.logLevel ?? (isServer ? 'info' : 'error'), LOG_LEVELS);
    this.drainMs = milliseconds('DRAIN_SECONDS', given.drainSeconds ?? 0, { least: 0, most: 600 });
    this.slowReaderMs = milliseconds('SLOW_READER_SECONDS', given.slowReaderSeconds ?? 30);

    this.llm = llmSettings(given);
    this.usesBranchModel = isOn('LLM_USE_BRANCH_MODEL', given.llmUseBranchModel);
    this.allowedDataRules = namesIn(given.allowDataRules);
    if (!this.allowedDataRules.every(isDataRule))
      throw wrong('ALLOW_DATA_RULES', 'must be names such as zdr,hipaa, without wildcards');
    this.summaryTokens = wholeNumber('SUMMARY_TOKENS', given.summaryTokens ?? 3000, 100, 32_000);
    this.jobsAtOnce = wholeNumber('LLM_CONCURRENCY', given.llmConcurrency ?? 4, 1, 256);
    this.digestsPerHour = wholeNumber('DIGESTS_PER_HOUR', given.digestsPerHour ?? 60, 1, 1_000_000);
    this.leaseMs = milliseconds('JOB_LEASE_SECONDS', given.jobLeaseSeconds ?? 30);
    this.instance = { defaults: defaultPolicy(given), hasModel: this.llm !== undefined };
  }
}

function hostToListenOn(
  { host = '127.0.0.1', allowUnauthenticated }: GivenSettings,
  hasTokens: boolean,
): string {
  if (isOn('ALLOW_UNAUTHENTICATED', allowUnauthenticated) || hasTokens || isLoopbackName(host))
    return host;
  throw wrong(
    'HOST',
    'is not a loopback address, and there is no authentication: whoever reaches the port could read and delete every session. Set ANABRANCH_AUTH_SECRET or, if the network keeps others out, add --allow-unauthenticated',
  );
}
