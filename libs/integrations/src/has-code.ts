import { AnabranchError } from '#client';

export const hasCode = (error: unknown, ...codes: string[]): error is AnabranchError =>
  error instanceof AnabranchError && codes.includes(error.code);
