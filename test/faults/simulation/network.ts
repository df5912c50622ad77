// The way from an instance to its stores. Each call takes time, and can go wrong at either end.

import { LogError } from '#event-log';

/** What can happen to a call. One that `arrives` takes effect. */
export const FAULTS = {
  refused: { arrives: false, error: 'unavailable' },
  'request lost': { arrives: false, error: 'outcome_unknown' },
  'reply lost': { arrives: true, error: 'outcome_unknown' },
  'request late': { arrives: true, error: 'outcome_unknown', isLate: true },
  'crash before': { arrives: false, crashes: true },
  'crash after': { arrives: true, crashes: true },
};

/** Longer than a caller takes to send it again, or to give up and try elsewhere. */
const LATE_MS = 400;

export class Network {
  /** Names the fault for `{ instance, store, method, args }`, if there is to be one. */
  faultOf = () => undefined;
  delayMs = () => 1;
  /** How many late requests are still on their way. */
  late = 0;
  /** Is told of each call that a store has served, with its `result` and its `fault`. */
  onServed = () => undefined;

  constructor(clock) {
    this.clock = clock;
  }

  /** The `EventLog` port, as one instance reaches it. */
  toLog(instance, log) {
    const failure = (method, kind) =>
      new LogError(method === 'append' ? kind : 'unavailable', 'The store did not answer.');
    const remote =
      (method) =>
      (...args) =>
        this.call({ instance, store: 'log', method, args }, log, (kind) => failure(method, kind));
    // The edits are made by reading the log, which cannot happen within one call that takes no simulated time.
    async function overwrite(stream, edits) {
      const all = [];
      for await (const edit of edits) all.push(edit);
      return remote('overwrite')(stream, all);
    }
    // Adapters keep the identity once they have it, and a watch is no single call.
    const local = ['identity', 'watch', 'close'];
    const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(log));
    const port = Object.fromEntries(
      methods.map((name) => [name, local.includes(name) ? log[name].bind(log) : remote(name)]),
    );
    return { ...port, overwrite };
  }

  /** An ioredis client, as one instance reaches it. */
  toRedis(instance, client) {
    const ignore = () => undefined;
    const defineCommand = client.defineCommand.bind(client);
    const local = { status: 'ready', on: ignore, disconnect: ignore, defineCommand };
    const remote =
      (method) =>
      (...args) =>
        this.call({ instance, store: 'redis', method, args }, client, () => new Error('Timed out'));
    return new Proxy(client, { get: (_, name) => local[name] ?? remote(name) });
  }

  call(call, target, failure) {
    const { instance, method, args } = call;
    if (instance.isDead) return Promise.reject(failure('unavailable'));
    const fault = this.faultOf(call);
    const { arrives = true, error, isLate, crashes } = FAULTS[fault] ?? {};
    return new Promise((resolve, reject) => {
      const reply = (deliver) => this.clock.after(this.delayMs(), instance, deliver);
      const fail = () => reply(() => reject(failure(error)));
      if (isLate) {
        fail();
        this.late++;
      }
      this.clock.after(this.delayMs() * (isLate ? LATE_MS : 1), undefined, async () => {
        if (isLate) this.late--;
        try {
          const result = arrives ? await target[method](...args) : undefined;
          if (arrives) this.onServed({ ...call, fault, result });
          if (crashes) {
            instance.crash();
            this.clock.unwind(instance, () => reject(failure('unavailable')));
          } else if (error) fail();
          else reply(() => resolve(result));
        } catch (refusal) {
          reply(() => reject(refusal));
        }
      });
    });
  }
}
