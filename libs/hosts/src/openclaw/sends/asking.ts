import type { Answer, Question } from './protocol.js';

/** Puts a question about a chat to the hook process. It never rejects. */
export type Ask = (sessionKey: string, question: Question) => Promise<Answer>;

/** Gives undefined once the time is up. The work goes on. */
export function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, ms, undefined)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

const REPORT_TRIES = 120;
const REPORT_PAUSE_MS = 30_000;

/** For a report that nobody waits for. It is repeated through an outage of up to an hour. */
export function tell(ask: Ask, sessionKey: string, question: Question, tries = REPORT_TRIES): void {
  void ask(sessionKey, question).then(({ failed }) => {
    if (failed && tries > 1)
      setTimeout(tell, REPORT_PAUSE_MS, ask, sessionKey, question, tries - 1).unref();
  });
}
