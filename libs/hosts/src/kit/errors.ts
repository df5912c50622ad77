import { hasCode } from '#terminal';

/** Makes a `catch` handler that returns undefined for an API error with one of these codes, and rethrows others. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
    return undefined;
  };
}

export const ignoreUnknownRef = ignoring('ref_not_found');
export const ignoreMissingSession = ignoring('session_not_found');

export function ignoreMissingFile(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
  throw error;
}
