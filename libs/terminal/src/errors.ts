import { AnabranchError } from '#client';

export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof AnabranchError && codes.includes(error.code);

export const usageError = (message: string): AnabranchError =>
  new AnabranchError('invalid_request', message);

const REASONS = new Map([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'you may not use it'],
  ['EEXIST', 'it exists already'],
  ['ENOTDIR', 'a part of its path is not a folder'],
  ['ENOSPC', 'the disk is full'],
]);

export function fileError(verb: string, path: string, error: unknown): Error {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return usageError(`Cannot ${verb} ${path}: ${REASONS.get(code) ?? message}.`);
}
