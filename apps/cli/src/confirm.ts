import { createInterface } from 'node:readline/promises';
import { usageError } from '#terminal';
import { FAILED } from './failure.js';

/** `refusal` is for a script, where nobody could answer. */
export async function confirm(question: string, refusal: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw usageError(refusal);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  const isConfirmed = /^y(es)?$/i.test(answer.trim());
  if (!isConfirmed) process.exitCode = FAILED;
  return isConfirmed;
}
