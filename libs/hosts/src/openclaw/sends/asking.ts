import type { Answer, Question } from './protocol.js';

/** Sends a request about a chat's outgoing messages to the hook process, and returns the answer. Never rejects. */
export type Ask = (sessionKey: string, question: Question) => Promise<Answer>;

/** Returns the work's result, or undefined after `ms`. The work itself is not cancelled. */
export function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, ms, undefined)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

const TRIES = 120;
const PAUSE_MS = 30_000;

/** Sends a request to the hook process in the background, and retries it for up to an hour if it fails. */
export function sendReport(ask: Ask, sessionKey: string, question: Question, tries = TRIES): void {
  void ask(sessionKey, question).then(({ failed }) => {
    if (failed && tries > 1)
      setTimeout(sendReport, PAUSE_MS, ask, sessionKey, question, tries - 1).unref();
  });
}
