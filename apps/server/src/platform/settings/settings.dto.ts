// Each field is a setting with its default. It is set by the flag or the `ANABRANCH_*` variable of the same name.

import {
  IsBoolean,
  IsIn,
  IsInt,
  IsNumber,
  IsOptional,
  IsString,
  Matches,
  Max,
  Min,
  ValidateBy,
  ValidateIf,
} from 'class-validator';
import { mustBe } from '#contract';
import { DATA_RULE, isIdleTime, isShare } from '#domain';

const DAY = 86_400;
const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export const namesIn = (list: string): string[] => list.split(/[\s,]+/).filter(Boolean);

export const oneOf = (choices: readonly string[]): { message: string } => ({
  message: new Intl.ListFormat('en', { type: 'disjunction' }).format(choices),
});

const isNotOff = (_: object, value: unknown): boolean => value !== 'off';
const areDataRules = (list: unknown): boolean =>
  namesIn(String(list)).every((name) => DATA_RULE.test(name));

const SHARE = [
  mustBe(isShare, { type: 'number' }),
  { message: 'a share of the context window above 0 and up to 1, or "off"' },
] as const;
const IDLE_TIME = [
  mustBe(isIdleTime, {}),
  { message: 'a time above zero, such as 90s, 30m, 24h or 7d, or "off"' },
] as const;

export class SettingsDto {
  @IsOptional() @IsString() esdbUrl?: string;
  @Matches(/^[\w-]{1,64}$/, { message: '1 to 64 letters, digits, "_" or "-"' })
  esdbNamespace = 'anabranch';
  @IsOptional() @IsString() redisUrl?: string;
  @IsNumber() @Min(0.1) @Max(30 * DAY) windowIdleSeconds = 3600;
  @IsInt() @Min(1) @Max(10_000) snapshotEvents = 256;

  @IsString() host = '127.0.0.1';
  @IsInt() @Min(0) @Max(65_535) port = 7433;
  @Matches(/^[\w.\s,-]*$/, {
    message: 'host names with commas between them, without ports or wildcards',
  })
  allowedHosts = '';
  @IsBoolean() allowUnauthenticated = false;
  @ValidateIf(isNotOff) @IsInt() @Min(1) @Max(1_000_000) rateLimit: number | 'off' = 500;
  @IsOptional() @IsIn(LOG_LEVELS, oneOf(LOG_LEVELS)) logLevel?: (typeof LOG_LEVELS)[number];
  @IsNumber() @Min(0) @Max(600) drainSeconds = 0;
  @IsNumber() @Min(0.1) @Max(DAY) slowReaderSeconds = 30;

  @IsBoolean() llmUseBranchModel = false;
  @IsInt() @Min(1) @Max(256) llmConcurrency = 4;
  @ValidateBy(mustBe(areDataRules, {}), { message: 'names such as zdr,hipaa, without wildcards' })
  allowDataRules = '';
  @IsInt() @Min(100) @Max(32_000) summaryTokens = 3000;
  @IsInt() @Min(1) @Max(1_000_000) digestsPerHour = 60;
  @IsNumber() @Min(0.1) @Max(DAY) jobLeaseSeconds = 30;

  @ValidateIf(isNotOff) @ValidateBy(...SHARE) autosaveAt: number | 'off' = 0.7;
  @ValidateIf(isNotOff) @ValidateBy(...SHARE) compactAt: number | 'off' = 'off';
  @ValidateIf(isNotOff) @ValidateBy(...IDLE_TIME) digestAfter = '24h';
  @ValidateIf(isNotOff) @ValidateBy(...IDLE_TIME) retainFor = 'off';
  @IsBoolean() requireFence = false;
}
