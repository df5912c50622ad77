import { createInterface } from 'node:readline/promises';
import { usageError } from '#terminal';
import { FAILED } from './failure.js';

/** Asks a yes/no question, and sets a failing exit code on "no". Without a terminal, it throws `refusal`. */
export async function confirm(question: string, refusal: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw usageError(refusal);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  const isConfirmed = /^y(es)?$/i.test(answer.trim());
  if (!isConfirmed) process.exitCode = FAILED;
  return isConfirmed;
}
