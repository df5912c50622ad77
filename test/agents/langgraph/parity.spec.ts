// The saver against two references: LangGraph's own MemorySaver, and a plain list.

import { randomUUID } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { AIMessage, HumanMessage, RemoveMessage } from '@langchain/core/messages';
import {
  Annotation,
  Command,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  MessagesDeltaValue,
  START,
  StateGraph,
  StateSchema,
} from '@langchain/langgraph';
import fc from 'fast-check';
import { echo, fresh, graphOf, saver, stored, texts, thread, user } from './setup.js';

describe.each(['async', 'sync', 'exit'])(
  'with the durability %s, it does as MemorySaver does',
  (durability) => {
    const State = Annotation.Root({
      ...MessagesAnnotation.spec,
      notes: Annotation(),
      topic: Annotation(),
    });

    /** `play` gets a function that gives a saver: for Anabranch a new one each time, as after a restart. */
    async function compare(build, play) {
      const memory = new MemorySaver();
      const histories = [];
      for (const saverOf of [() => memory, fresh]) {
        const graph = () => build(saverOf());
        await play(graph, { ...thread.config, durability });
        const history = [];
        for await (const { values, next, metadata } of graph().getStateHistory(thread.config))
          history.push({ ...values, messages: texts(values), next, step: metadata.step });
        histories.push(history);
      }
      expect(histories[1]).toEqual(histories[0]);
      return histories[1][0].messages;
    }

    test('in time travel, edits and removals', async () => {
      const node = (state) => ({
        ...echo(state),
        notes: { $message: new Set([state.messages.at(-1).content]) },
      });
      const last = await compare(
        (one) => graphOf(one, node, State),
        async (graph, config) => {
          await graph().invoke({ ...user('a'), topic: 'first' }, config);
          const early = (await graph().getState(config)).config;
          await graph().invoke({ ...user('b'), topic: 'second' }, config);
          const late = (await graph().getState(config)).config;
          await graph().invoke({ ...user('c'), topic: 'other' }, { ...early, durability });
          const { messages } = await graph().invoke(user('d'), { ...late, durability });
          const edit = new HumanMessage({ id: messages[2].id, content: 'B' });
          await graph().updateState(
            config,
            { messages: [edit, new RemoveMessage({ id: messages[0].id })] },
            'node',
          );
          await graph().invoke(user('e'), config);
        },
      );
      expect(last).toEqual(['re a', 'B', 're b', 'd', 're d', 'e', 're e']);
      expect(await stored(thread)).toEqual(last);
    });

    test('with an interrupted subgraph beside a task that has finished', async () => {
      const build = (checkpointer) =>
        new StateGraph(State)
          .addNode(
            'inner',
            graphOf(undefined, () => ({ messages: [new AIMessage(interrupt('?'))] })),
          )
          .addNode('beside', () => ({ messages: [new AIMessage('beside')] }))
          .addEdge(START, 'inner')
          .addEdge(START, 'beside')
          .compile({ checkpointer });
      const last = await compare(build, async (graph, config) => {
        for (const word of ['a', 'b']) {
          await graph().invoke(user(word), config);
          await graph().invoke(new Command({ resume: `${word}!` }), config);
        }
      });
      expect(last).toEqual(['a', 'beside', 'a!', 'b', 'beside', 'b!']);
      expect(await stored(thread)).toEqual(last);
    });

    test('with a subgraph that remembers, across an edit and a replay', async () => {
      const Counter = Annotation.Root({ ...MessagesAnnotation.spec, runs: Annotation() });
      const counter = ({ runs = 0 }) => ({
        runs: runs + 1,
        messages: [new AIMessage(`run ${runs}`)],
      });
      const last = await compare(
        (one) => graphOf(one, graphOf(true, counter, Counter)),
        async (graph, config) => {
          const { messages } = await graph().invoke(user('a'), config);
          await graph().updateState(
            config,
            { messages: [new HumanMessage({ id: messages[0].id, content: 'A' })] },
            'node',
          );
          await graph().invoke(user('b'), { ...config, interruptBefore: ['node'] });
          const paused = { ...(await graph().getState(config)).config, durability };
          await graph().invoke(null, config);
          await graph().invoke(null, paused);
        },
      );
      expect(last).toEqual(['A', 'run 0', 'b', 'run 1']);
      expect(await stored(thread)).toEqual(last);
    });

    test('with a delta channel', async () => {
      const state = new StateSchema({ messages: MessagesDeltaValue });
      const last = await compare(
        (one) => graphOf(one, echo, state),
        async (graph, config) => {
          for (const word of ['a', 'b']) await graph().invoke(user(word), config);
        },
      );
      expect(last).toEqual(['a', 're a', 'b', 're b']);
    });
  },
);

test('in any order of operations by two savers, the state and the context are what a list would be', async () => {
  const verbs = ['ask', 'ask', 'edit', 'remove', 'travel', 'restore', 'merge', 'compact'];
  const steps = fc.array(fc.tuple(fc.constantFrom(...verbs), fc.nat(99), fc.nat(1)), {
    minLength: 12,
    maxLength: 12,
  });
  const play = async (script) => {
    const one = saver.thread(randomUUID());
    const graphs = [graphOf(saver), graphOf(fresh())];
    let state = await graphs[0].invoke(user('start'), one.config);
    let list = texts(state);
    let runs = [];
    const marks = [];
    for (const [turn, [verb, dice, who]] of script.entries()) {
      const [graph, word, at] = [graphs[who], `w${turn}`, dice % list.length];
      await one.checkpoint(word);
      marks.push({ word, list, runs });
      const update = (message) => graph.updateState(one.config, { messages: [message] }, 'node');
      if (verb === 'edit') {
        await update(new HumanMessage({ id: state.messages[at].id, content: word }));
        list = list.with(at, word);
      } else if (verb === 'remove' && list.length > 1) {
        await update(new RemoveMessage({ id: state.messages[at].id }));
        list = list.toSpliced(at, 1);
      } else if (verb === 'restore') {
        const mark = marks[dice % marks.length];
        await one.restore(mark.word);
        ({ list, runs } = mark);
      } else if (verb === 'merge') {
        await graph.invoke(user(word), (await one.fork(`${word}-side`)).config);
        await one.merge([`${word}-side`], { strategy: 'verbatim' });
        list = [...list, word, `re ${word}`];
      } else if (verb === 'compact' && list.length > 2) {
        const keepFrom = (await one.session.context()).entries.at(-2);
        await (
          await one.session.open()
        ).compact({ messages: [{ role: 'user', content: word }], keepFrom });
        list = [word, ...list.slice(-2)];
      } else {
        // The last run is left out, since it may be the latest checkpoint, which has later merges too.
        const from = (verb === 'travel' && runs.at(-2 - (dice % 3))) || {
          config: one.config,
          list,
        };
        await graph.invoke(
          dice % 2 ? user(word) : { messages: [new HumanMessage(word)] },
          from.config,
        );
        list = [...from.list, word, `re ${word}`];
        runs = [...runs, { config: (await graph.getState(one.config)).config, list }];
      }
      state = (await graphs[dice % 2].getState(one.config)).values;
      expect([texts(state), await stored(one)]).toEqual([list, list]);
    }
  };
  await fc.assert(fc.asyncProperty(steps, play), { seed: 8, numRuns: 20, endOnFailure: true });
});
