import { appendMessages, branchNamed, decide, emptySession } from '#domain';
import { readMessage } from '#formats';
import { bodyOf } from '#session-store';
import { assistant, user } from './messages.js';

export const ADA = { actor: { id: 'ada', verified: false } };
export const NOON = Date.parse('2026-03-01T12:00:00Z');

export const newMessage = (message, id, format = 'openai-chat') => ({
  ...readMessage(format, message, 'message'),
  body: bodyOf(JSON.stringify(message)),
  id,
});

export const appending =
  (messages, fields = {}) =>
  (change) =>
    appendMessages(change, {
      format: 'openai-chat',
      messages: messages.map((message) => newMessage(message, message.id, fields.format)),
      ...fields,
    });

/** What a summariser's text becomes. */
export const newSummary = (text) => ({
  summarizer: 'model',
  text: bodyOf(JSON.stringify(text)),
  format: 'openai-chat',
  messages: {
    opening: newMessage(user('opening')),
    summary: newMessage(assistant(text)),
    closing: newMessage(user('closing')),
  },
});

/** A session that decisions are made on, with a clock that the test sets. */
export class Given {
  session = emptySession('s');
  now = NOON;

  get head() {
    return branchNamed(this.session, 'main').move.head;
  }

  /** Returns the types of the events. */
  when(decision) {
    const { session, events } = decide(this.session, decision, ADA, this.now);
    this.session = session;
    return events.map(({ type }) => type);
  }
}
