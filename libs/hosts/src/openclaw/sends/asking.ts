import type { Answer, Question } from './protocol.js';

/** Sends a question about a chat's sends to the hook process. Never rejects. */
export type Ask = (sessionKey: string, question: Question) => Promise<Answer>;

/** Returns the work's result, or undefined after `ms`. The work itself is not cancelled. */
export function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, ms, undefined)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

const TRIES = 120;
const PAUSE_MS = 30_000;

/** Sends a question without waiting for the answer, and retries it for up to an hour if it fails. */
export function sendReport(ask: Ask, sessionKey: string, question: Question, tries = TRIES): void {
  void ask(sessionKey, question).then(({ failed }) => {
    if (failed && tries > 1)
      setTimeout(sendReport, PAUSE_MS, ask, sessionKey, question, tries - 1).unref();
  });
}
