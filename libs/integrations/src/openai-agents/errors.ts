import { AnabranchError } from '#client';
import { hasCode } from '../errors.js';

export const stale = (branch: string, what: string, facts = {}): AnabranchError =>
  new AnabranchError(
    'stale_write',
    `Branch ${JSON.stringify(branch)} ${what}, so nothing was written. Read it again with getItems(), or start a new run.`,
    { branch, ...facts },
  );

/** Rethrows the server's error for an invalid item without its advice to use another format, as this adapter has only one. */
export function rethrowForItem(error: unknown): never {
  if (!hasCode(error, 'invalid_request') || !('format' in error.facts)) throw error;
  const fault = error.message.replace(/, so the message does not fit the format .*$/s, '');
  throw new AnabranchError(
    error.code,
    `${fault}, so nothing was written. A session takes the Agents SDK's own items (AgentInputItem), and not those of a provider's API.`,
    error.facts,
    error.status,
  );
}
