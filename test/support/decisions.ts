import { expect } from '@jest/globals';
import {
  appendMessages,
  branchNamed,
  contextChanges,
  decide,
  emptySession,
  headAtVersion,
  resolveRef,
} from '#domain';
import { readMessage } from '#formats';
import { bodyOf, openSessionStore } from '#session-store';
import { assistant, user } from './messages.js';

export const ADA = { actor: { id: 'ada', verified: false } };
export const NOON = Date.parse('2026-03-01T12:00:00Z');

export const INSTANCE = {
  defaults: {
    autosaveAt: 0.7,
    compactAt: null,
    digestAfter: '24h',
    retainFor: null,
    requireFence: false,
  },
  defaultFormat: 'openai-chat',
  formatsWithBookkeeping: ['langchain'],
  hasModel: true,
  allowedDataRules: [],
  leaseMs: 1000,
};

export const storeOn = (log) => openSessionStore(log, { instance: INSTANCE });

/** Runs a command on a session store, and gives its result. */
export const execute = ({ writer }, key, caller, decision) =>
  writer.execute({ key, caller }, decision, (result) => result);

/** What a reader of `main` is sent, if it holds the context of `version`. */
export function changesSince(session, version) {
  const main = resolveRef(session, 'main');
  const earlier = version === undefined ? undefined : headAtVersion(main, version);
  const changes = contextChanges(earlier, main.entry);
  const messages = changes.messages();
  expect(changes.added).toBe(messages.length);
  return { keep: changes.keep, messages };
}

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
  instance = INSTANCE;

  get head() {
    return branchNamed(this.session, 'main').move.head;
  }

  /** Returns the types of the events. */
  when(decision) {
    const circumstances = { now: this.now, instance: this.instance };
    const { session, events, mustBeStored } = decide(this.session, decision, ADA, circumstances);
    this.session = session;
    return mustBeStored ? events.map(({ type }) => type) : [];
  }
}
