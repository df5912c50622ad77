import { appendMessages, decide, emptySession } from '#domain';
import { factsOf } from '#formats';
import { bodyOf } from '#repository';

export const ADA = { actor: { id: 'ada', verified: false } };
export const NOON = Date.parse('2026-03-01T12:00:00Z');

export const newMessage = (message, id) => ({
  facts: factsOf('openai-chat', message, 'message'),
  body: bodyOf(JSON.stringify(message)),
  id,
});

export const appending =
  (messages, fields = {}) =>
  (change) =>
    appendMessages(change, {
      format: 'openai-chat',
      messages: messages.map((message) => newMessage(message, message.id)),
      ...fields,
    });

/** A session that decisions are made on, with a clock that the test sets. */
export class Given {
  session = emptySession('s');
  now = NOON;

  /** Returns the types of the events. */
  when(decision) {
    const { session, events } = decide(this.session, decision, ADA, this.now);
    this.session = session;
    return events.map(({ type }) => type);
  }
}
