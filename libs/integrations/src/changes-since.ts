import type { Context, ContextOptions } from '#client';
import { hasCode } from './has-code.js';

/** A version's number alone may be of another history, once a backup has been restored. */
export interface Version {
  readonly version: number;
  readonly versionTime?: string;
}

/** What has changed in a context since a version of it. An answer without `keep` is all of it. */
export async function changesSince<Message>(
  held: Version | undefined,
  read: (options: ContextOptions) => Promise<Context<Message>>,
): Promise<Context<Message>> {
  try {
    return await read({ since: held?.version, sinceTime: held?.versionTime });
  } catch (error) {
    // In a fleet that is being upgraded, an older instance refuses the time that a newer one gave.
    if (held?.versionTime === undefined || !hasCode(error, 'invalid_request')) throw error;
    return read({ since: undefined });
  }
}
