import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { ReadStream } from 'node:tty';
import { usageError } from '#terminal';
import { FAILED } from './failure.js';

async function ask(input: ReadStream, question: string): Promise<boolean> {
  const terminal = createInterface({ input, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  const isConfirmed = /^y(es)?$/i.test(answer.trim());
  if (!isConfirmed) process.exitCode = FAILED;
  return isConfirmed;
}

/** Asks a yes/no question, and sets a failing exit code on "no". Without a terminal, it throws `refusal`. */
export async function confirm(question: string, refusal: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw usageError(refusal);
  return ask(process.stdin, question);
}

function openTerminal(): ReadStream | undefined {
  try {
    return new ReadStream(
      openSync(process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty', 'r+'),
    );
  } catch {
    return undefined;
  }
}

/** Like `confirm`, for a command whose standard input is taken. It asks if the question would appear on a terminal. */
export async function confirmOnTerminal(question: string, refusal: string): Promise<boolean> {
  const input = !process.stdin.isTTY && process.stderr.isTTY ? openTerminal() : undefined;
  if (!input) return confirm(question, refusal);
  try {
    return await ask(input, question);
  } finally {
    input.destroy();
  }
}
