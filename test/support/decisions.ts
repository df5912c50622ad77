import { expect } from '@jest/globals';
import {
  appendMessages,
  branchNamed,
  CALLER,
  changeState,
  contextChanges,
  decide,
  emptySession,
  fork,
  headAtVersion,
  Problem,
  putSession,
  queueEffect,
  requestCompaction,
  requestMerge,
  resolveRef,
  restore,
  saveCheckpoint,
  updateBranch,
} from '#domain';
import { readMessage } from '#formats';
import { openSessionStore, sha256 } from '#session-store';
import { assistant, user } from './messages.js';

export const ADA = { actor: { id: 'ada', verified: false } };
/** Ada, with a token that is scoped to one branch. */
export const scopedTo = (branch) => ({ ...ADA, confinedTo: branch });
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

export const storeOn = (log, options) => openSessionStore(log, { instance: INSTANCE, ...options });

/** Runs a command on a session store, and gives its result. */
export const execute = ({ writer }, key, caller, decision) =>
  writer.execute({ key, caller }, decision, (result) => result);

/** What a reader of `main` is sent, if it holds the context of `version`. */
export function changesSince(session, version) {
  const main = resolveRef(session, 'main');
  const earlier = version === undefined ? undefined : headAtVersion(session, main, version);
  const changes = contextChanges(earlier, main.entry);
  const messages = changes.messages();
  expect(changes.added).toBe(messages.length);
  return { keep: changes.keep, messages };
}

/** The salt is fixed, so that a decision gives the same events each time that it is run. */
export function bodyOf(json) {
  const [salt, content] = ['5a'.repeat(16), Buffer.from(json)];
  return { sha256: sha256(salt + json), bytes: content.length, content, salt };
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

export const statePatch = (patch) => ({
  mode: 'patch',
  body: bodyOf(JSON.stringify(patch)),
  tokens: {},
});

// Each of these makes the decision for one command.
export const configuring = (settings) => (change) => putSession(change, settings);
export const patchingState = (patch) => (change) => changeState(change, {}, statePatch(patch));
export const forking = (name, fields) => (change) => fork(change, { name, ...fields });
export const restoring = (ref, fields) => (change) => restore(change, ref, { ...fields });
export const saving = (name, fields) => (change) => saveCheckpoint(change, { name, ...fields });
export const archiving = (branch) => (change) => updateBranch(change, { branch, archived: true });
export const merging = (sources, fields) => (change) =>
  requestMerge(change, { sources, ...fields });
export const compacting = (fields) => (change) => requestCompaction(change, { ...fields });
export const queueing = (fields) => (change) => queueEffect(change, { kind: 'email', ...fields });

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

/** A summary that the caller sent with its request. */
export const callerSummary = (text) => ({ ...newSummary(text), summarizer: CALLER });

/** A session that decisions are made on, with a clock that the test sets. */
export class Given {
  session = emptySession('s');
  now = NOON;
  instance = INSTANCE;

  get head() {
    return branchNamed(this.session, 'main').move.head;
  }

  /** Runs a command, and returns the events that would be stored. */
  run(decision, caller = ADA) {
    const circumstances = { now: this.now, instance: this.instance };
    const { session, events, mustBeStored } = decide(this.session, decision, caller, circumstances);
    this.session = session;
    return mustBeStored ? events : [];
  }

  /** Runs a command, and returns the types of its events. */
  when(decision) {
    return this.run(decision).map(({ type }) => type);
  }
}

/** Turns `'Type'` or `{ Type: someOfItsData }` into a pattern for an event. */
function patternOf(expected) {
  if (typeof expected === 'string') return { type: expected };
  const [[type, data]] = Object.entries(expected);
  return { type, data };
}

/** Returns the `Problem` that the function throws, or undefined if it succeeds. */
export function refusalOf(run) {
  try {
    run();
    return undefined;
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

/**
 * Tests one rule: `given(...earlier commands).when(command).thenEvents(...)`. Commands are a second apart.
 * No step is named `then`, because Jest would take the object for a promise and wait for it.
 */
export function given(...history) {
  const scene = new Given();
  const run = (decision, caller) => {
    scene.now += 1000;
    return scene.run(decision, caller);
  };
  for (const decision of history) run(decision);

  return {
    when: (decision, caller) => ({
      /** Expects exactly these events, in order. Returns the session after them. */
      thenEvents(...expected) {
        const events = run(decision, caller).map(({ type, data }) => ({ type, data }));
        expect(events).toMatchObject(expected.map(patternOf));
        return scene.session;
      },
      thenNothing() {
        expect(run(decision, caller)).toEqual([]);
      },
      /** Expects a refusal with this code and, if given, these words in its message. */
      thenRefused(code, words = '') {
        const refusal = refusalOf(() => run(decision, caller));
        expect(refusal?.code).toBe(code);
        expect(refusal.message).toContain(words);
      },
    }),
  };
}
