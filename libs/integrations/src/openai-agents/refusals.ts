import { AnabranchError } from '#client';

export const hasCode = (error: unknown, ...codes: string[]): error is AnabranchError =>
  error instanceof AnabranchError && codes.includes(error.code);

export const stale = (branch: string, what: string, facts = {}): AnabranchError =>
  new AnabranchError(
    'stale_write',
    `Branch ${JSON.stringify(branch)} ${what}, so nothing was written. Read it again with getItems(), or start a new run.`,
    { branch, ...facts },
  );
