import type { GivenTokenSettings } from '#access';
import { Problem } from '#domain';

/** As typed, in a flag or a variable. */
export interface GivenSettings extends GivenTokenSettings {
  readonly data: string;
  readonly esdbUrl?: string;
  readonly esdbNamespace?: string;
  readonly redisUrl?: string;
  readonly windowIdleSeconds?: string;
  readonly host?: string;
  readonly port?: string;
  readonly allowedHosts?: string;
  readonly allowUnauthenticated?: string;
  readonly rateLimit?: string;
  readonly logLevel?: string;
  readonly drainSeconds?: string;
  readonly slowReaderSeconds?: string;
  readonly llmProvider?: string;
  readonly llmModel?: string;
  readonly llmBaseUrl?: string;
  readonly llmApiKey?: string;
  readonly llmTimeoutSeconds?: string;
  readonly llmRetries?: string;
  readonly llmContextWindow?: string;
  readonly llmConcurrency?: string;
  readonly llmUseBranchModel?: string;
  readonly allowDataRules?: string;
  readonly summaryTokens?: string;
  readonly digestsPerHour?: string;
  readonly jobLeaseSeconds?: string;
  readonly autosaveAt?: string;
  readonly compactAt?: string;
  readonly digestAfter?: string;
  readonly retainFor?: string;
  readonly requireFence?: string;
}

export const wrong = (name: string, complaint: string): Problem =>
  new Problem('invalid_request', `ANABRANCH_${name} ${complaint}.`);

export function milliseconds(
  name: string,
  seconds: string | number,
  { least = 0.1, most = 86_400 } = {},
): number {
  const value = Number(seconds);
  if (value >= least && value <= most) return Math.round(value * 1000);
  throw wrong(name, `must be a number of seconds from ${least} to ${most}`);
}

export function wholeNumber(
  name: string,
  given: string | number,
  least: number,
  most: number,
): number {
  const value = Number(given);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw wrong(name, `must be a whole number from ${least} to ${most}`);
}

export const isOn = (name: string, given = 'false'): boolean =>
  oneOf(name, given, ['true', 'false']) === 'true';

export function oneOf<Choice extends string>(
  name: string,
  given: string | undefined,
  choices: readonly Choice[],
): Choice {
  const choice = choices.find((known) => known === given);
  if (choice !== undefined) return choice;
  throw wrong(
    name,
    `must be ${new Intl.ListFormat('en', { type: 'disjunction' }).format(choices)}`,
  );
}

export function parsed<Value>(
  name: string,
  given: string | undefined,
  parse: (text: string) => Value,
): Value | undefined {
  try {
    return given === undefined ? undefined : parse(given);
  } catch (error) {
    throw wrong(name, (error as Error).message);
  }
}
