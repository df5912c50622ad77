import type { Context, ContextOptions } from '#client';
import { hasCode } from './errors.js';

/** Identifies a version of a branch. The time is needed because version numbers are reused after a backup is restored. */
export interface Version {
  readonly version: number;
  readonly versionTime?: string;
}

/** Reads the changes to a context since the version `known`. A response without `keep` is the whole context. */
export async function changesSince<Message>(
  known: Version | undefined,
  read: (options: ContextOptions) => Promise<Context<Message>>,
): Promise<Context<Message>> {
  try {
    return await read({ since: known?.version, sinceTime: known?.versionTime });
  } catch (error) {
    // During a rolling upgrade, an older server rejects `sinceTime`, so the whole context is read instead.
    if (known?.versionTime === undefined || !hasCode(error, 'invalid_request')) throw error;
    return read({ since: undefined });
  }
}
