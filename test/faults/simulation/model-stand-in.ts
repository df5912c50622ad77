// A stand-in for a model's server that takes the place of `fetch`, and so answers in simulated time.

export const MODEL_SETTINGS = {
  llmProvider: 'openai-compatible',
  llmModel: 'stand-in',
  llmBaseUrl: 'http://stand-in.invalid/v1',
};

export class ModelStandIn {
  calls = [];
  /** Is given each call. One that it does not answer hangs. */
  respond = () => undefined;

  constructor(clock) {
    this.clock = clock;
  }

  fetch = (_, { body, signal }) =>
    new Promise((resolve, reject) => {
      const instance = this.clock.current;
      const send = (status, json, afterMs) =>
        this.clock.after(afterMs, instance, () => resolve(Response.json(json, { status })));
      const call = {
        instance,
        signal,
        prompt: body,
        answer: (content, afterMs = 1) =>
          send(200, { choices: [{ message: { content }, finish_reason: 'stop' }] }, afterMs),
        fail: (status) => send(status, { error: { message: 'Overloaded' } }, 1),
      };
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      this.calls.push(call);
      this.respond(call);
    });
}
