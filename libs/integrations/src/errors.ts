import { AnabranchError } from '#client';

export const invalid = (detail: string): AnabranchError =>
  new AnabranchError('invalid_request', detail);

export const hasCode = (error: unknown, ...codes: string[]): error is AnabranchError =>
  error instanceof AnabranchError && codes.includes(error.code);

/** Makes a `catch` handler that turns errors with these codes into undefined, and rethrows all others. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}
