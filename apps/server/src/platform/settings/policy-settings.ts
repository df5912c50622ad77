import { DEFAULT_POLICY, isIdleTime, isShare, type Duration, type Policy } from '#domain';
import { isOn, wrong, type GivenSettings } from './given.js';

function share(name: string, given: string | undefined, usual: number | null): number | null {
  if (given === undefined || given === 'off') return given === undefined ? usual : null;
  if (isShare(Number(given))) return Number(given);
  throw wrong(name, 'must be a share of the context window above 0 and up to 1, or "off"');
}

function idleTime(
  name: string,
  given: string | undefined,
  usual: Duration | null,
): Duration | null {
  if (given === undefined || given === 'off') return given === undefined ? usual : null;
  if (isIdleTime(given)) return given;
  throw wrong(name, 'must be a time above zero, such as 90s, 30m, 24h or 7d, or "off"');
}

export function defaultPolicy(given: GivenSettings): Policy {
  return {
    autosaveAt: share('AUTOSAVE_AT', given.autosaveAt, DEFAULT_POLICY.autosaveAt),
    compactAt: share('COMPACT_AT', given.compactAt, DEFAULT_POLICY.compactAt),
    digestAfter: idleTime('DIGEST_AFTER', given.digestAfter, DEFAULT_POLICY.digestAfter),
    retainFor: idleTime('RETAIN_FOR', given.retainFor, DEFAULT_POLICY.retainFor),
    requireFence: isOn('REQUIRE_FENCE', given.requireFence),
  };
}
