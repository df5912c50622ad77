// Takes only the order of a session's commands from its log. What each does is up to the list model.

import { spelled } from '../../support/llm-stand-in.js';
import { isDeepStrictEqual } from 'node:util';
import { expect } from '@jest/globals';
import { ListModel } from '../../support/random/list-model.js';

const EVENT_OF = {
  append: 'MessagesAppended',
  fencedAppend: 'MessagesAppended',
  merge: 'MergeRequested',
  fork: 'BranchForked',
  restore: 'BranchRestored',
  state: 'StateChanged',
  checkpoint: 'CheckpointSaved',
  switch: 'BranchSwitched',
};
/** These may find that there is nothing to do. */
const MAY_BE_IDLE = ['restore', 'switch'];

/** How many times a command may be in the log, by what its client was told. */
const TIMES_STORED = {
  ok: [1],
  stale_write: [0],
  unavailable: [0],
  outcome_unknown: [0, 1],
  no_answer: [0, 1],
};

export class Replay {
  model = new ListModel();
  /** The model's branches after each revision. */
  history = [];
  merges = new Map();

  constructor({ operations, events, jobs, modelCalls }) {
    Object.assign(this, { events, jobs, modelCalls });
    const commands = new Map(operations.map((operation) => [operation.name, operation]));
    for (const event of events) {
      const command = commands.get(event.actor.id);
      if (event.type === EVENT_OF[command?.kind]) this[command.kind](command.intent, event);
      if (event.type === 'BranchMerged') this.land(event);
      if (event.type === 'JobCompleted') this.findNothingNew(event);
      this.history[event.revision] = new Map(this.model.branches);
    }
  }

  /** What a context says of a path. */
  contextOf = (path) => ({
    messages: this.model.messagesOf(path).map((text) => JSON.parse(text)),
    state: this.model.stateOf(path),
  });

  expectCommandHolds({ name, kind, intent, code, answer, answeredAt }) {
    const own = this.events.filter(({ actor }) => actor.id === name);
    const stored = own.filter(({ type }) => type === EVENT_OF[kind]).length;
    const allowed = code === 'ok' && MAY_BE_IDLE.includes(kind) ? [0, 1] : TIMES_STORED[code];
    expect({ name, kind, code, allowed }).toMatchObject({
      allowed: expect.arrayContaining([stored]),
    });
    if (code === 'ok') expect(answer.revision).toBeLessThanOrEqual(answeredAt);
    if (code === 'ok' && stored)
      expect(own.map(({ revision }) => revision)).toContain(answer.revision);
    if (code !== 'stale_write') return;
    const since = this.events.slice(intent.ifVersion + 1, answeredAt + 1);
    expect(since.map(({ branch }) => branch)).toContain(intent.branch);
  }

  /** It shows its branch as that was at some moment between the question and the answer. */
  expectReadHolds({ name, intent, code, answer, sentAt, answeredAt }) {
    expect(['ok', 'unavailable', 'no_answer']).toContain(code);
    if (code !== 'ok') return;
    const read = { messages: answer.messages, state: answer.state };
    const contextAt = (branches) => this.contextOf(branches.get(intent.branch));
    const possible = this.history.slice(sentAt, answeredAt + 1);
    if (!possible.some((branches) => isDeepStrictEqual(contextAt(branches), read)))
      expect({ name, ...read }).toEqual({ name, ...contextAt(possible[0]) });
    expect(read).toEqual(contextAt(this.history[answer.version]));
  }

  pathAt(ref) {
    const [name, version] = ref.split('@');
    return version ? this.history[version].get(name) : this.model.pathOf(name);
  }

  append({ branch = this.model.active, texts }) {
    this.model.append(branch, texts);
  }

  fencedAppend(intent) {
    expect(this.pathAt(intent.branch)).toEqual(this.pathAt(`${intent.branch}@${intent.ifVersion}`));
    this.append(intent);
  }

  fork({ name, from }) {
    this.model.branches.set(name, this.pathAt(from));
  }

  restore({ branch, ref }) {
    this.model.branches.set(branch, this.pathAt(ref));
  }

  state({ branch, field, value }) {
    this.model.patchState(branch, field, value);
  }

  checkpoint({ name, at }) {
    this.model.checkpoints.set(name, this.pathAt(at));
  }

  switch({ branch }) {
    this.model.active = branch;
  }

  /** Its sources are read now, and its target when it lands. */
  merge(intent, { data }) {
    this.merges.set(data.job, { ...intent, paths: intent.sources.map((ref) => this.pathAt(ref)) });
  }

  findNothingNew({ data }) {
    const { branch, paths } = this.merges.get(data.job);
    expect(this.model.newTo(branch, paths)).toEqual([]);
  }

  land({ data }) {
    const { branch, paths, strategy, summary: given } = this.merges.get(data.job);
    const { summary: written } = this.jobs.find(({ id }) => id === data.job);
    if (!strategy && !given) this.expectWrittenFrom(this.model.newTo(branch, paths), written);
    const summary = strategy ? undefined : (given ?? written);
    expect(data.covers).toHaveLength(this.model.merge(branch, paths, summary));
  }

  expectWrittenFrom(items, summary) {
    const { prompt } = this.modelCalls.find((_, at) => summary.includes(`, ${spelled(at)}.`));
    const plain = items.filter(({ covers }) => covers.length === 0);
    for (const { content } of this.contextOf(plain).messages) expect(prompt).toContain(content);
  }
}
