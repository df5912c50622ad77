// A graph beside other runs, merges, restores and compactions.

import { describe, expect, test } from '@jest/globals';
import { AIMessage, RemoveMessage, ToolMessage } from '@langchain/core/messages';
import { Command, interrupt, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { echo, fresh, graphOf, saver, stored, texts, thread, user } from './setup.js';

test('two runs on one thread leave a branch that is the state of one of them', async () => {
  await graphOf(saver).invoke(user('a'), thread.config);
  const runs = await Promise.allSettled(
    ['b', 'c'].map((word) => graphOf(fresh()).invoke(user(word), thread.config)),
  );
  for (const { reason } of runs) expect(reason?.code ?? 'stale_write').toBe('stale_write');
  const outcomes = runs.flatMap(({ value }) => (value ? [texts(value)] : []));
  expect(outcomes).toContainEqual(texts((await graphOf(fresh()).getState(thread.config)).values));
  expect(outcomes).toContainEqual(await stored(thread));
});

test('a merge that lands during a run is kept, and can be removed by the graph later', async () => {
  await graphOf(saver).invoke(user('a'), thread.config);
  await graphOf(saver).invoke(user('side'), (await thread.fork('side')).config);
  const merging = async (state) => (
    await thread.merge(['side'], { summary: 'Found' }),
    echo(state)
  );
  await graphOf(saver, merging).invoke(user('b'), { ...thread.config, durability: 'sync' });
  const { values } = await graphOf(saver).getState(thread.config);
  expect(texts(values)).toEqual([
    'a',
    're a',
    'b',
    'Found',
    expect.stringContaining('Continue'),
    're b',
  ]);

  await graphOf(saver).updateState(
    thread.config,
    { messages: [new RemoveMessage({ id: values.messages[4].id })] },
    'node',
  );
  expect(texts(await graphOf(fresh()).invoke(user('c'), thread.config))).toEqual([
    'a',
    're a',
    'b',
    'Found',
    're b',
    'c',
    're c',
  ]);
});

test('a run does not write over a restore that was made meanwhile', async () => {
  await graphOf(saver).invoke(user('a'), thread.config);
  await thread.checkpoint('good');
  const restoring = async (state) => (await thread.restore('good'), echo(state));
  const run = graphOf(saver, restoring).invoke(user('b'), { ...thread.config, durability: 'sync' });
  await expect(run).rejects.toMatchObject({ code: 'stale_write' });
  expect(texts(await graphOf(saver).invoke(user('c'), thread.config))).toEqual([
    'a',
    're a',
    'c',
    're c',
  ]);
});

test('a graph goes on from a compaction, and from messages that it did not write', async () => {
  const main = await thread.session.open();
  await main.append([
    { role: 'user', content: 'old' },
    { role: 'assistant', content: 'Old' },
  ]);
  const { messages } = await graphOf(saver).invoke(user('a'), thread.config);
  expect(texts({ messages })).toEqual(['old', 'Old', 'a', 're a']);
  await graphOf(saver).invoke(user('b'), thread.config);
  await main.compact({
    messages: [{ role: 'user', content: 'Summary' }],
    keepFrom: `id:${messages[3].id}`,
  });
  const again = ['Summary', 're a', 'b', 're b', 'a', 're a'];
  expect(texts(await graphOf(saver).invoke({ messages: [messages[2]] }, thread.config))).toEqual(
    again,
  );
  expect(texts((await graphOf(fresh()).getState(thread.config)).values)).toEqual(again);
});

describe.each(['async', 'exit'])('a compaction during an interrupt (%s)', (durability) => {
  const ask = () => ({ messages: [new AIMessage(interrupt('?'))] });
  const trim = ({ messages }) => ({ messages: [new RemoveMessage({ id: messages[0].id })] });
  const trimming = (checkpointer) =>
    new StateGraph(MessagesAnnotation)
      .addNode({ ask, trim })
      .addEdge(START, 'ask')
      .addEdge(START, 'trim')
      .compile({ checkpointer });

  test.each([
    ['is given to the run that resumes', (one) => graphOf(one, ask), 'S b y', 'S b y'],
    [
      'is kept when a subgraph hands back what it covers',
      (one) => graphOf(one, graphOf(undefined, ask)),
      'a re a b y',
      'S b y',
    ],
    ['gives way to a removal of what it covers', trimming, 're a b y', 're a b y'],
  ])('%s', async (_, build, resumed, afterwards) => {
    const config = { ...thread.config, durability };
    await graphOf(saver).invoke(user('a'), config);
    const { messages } = await build(saver).invoke(user('b'), config);
    const keepFrom = `id:${messages.at(-1).id}`;
    await (await thread.session.open()).compact({ messages: user('S').messages, keepFrom });

    const state = await build(fresh()).invoke(new Command({ resume: 'y' }), config);
    expect(texts(state).join(' ')).toBe(resumed);
    expect(texts((await build(fresh()).getState(config)).values).join(' ')).toBe(afterwards);
    expect((await stored(thread)).join(' ')).toBe(afterwards);
  });
});

test.each([
  ['is kept, though a subgraph hands back what it covers', () => ({}), 'S b re b'],
  [
    'is undone by a later removal, and leaves no summary behind',
    ({ messages }) => ({ messages: [new RemoveMessage({ id: messages[0].id })] }),
    're a b re b',
  ],
])('a compaction during a run %s', async (_, last, expected) => {
  await graphOf(saver).invoke(user('a'), thread.config);
  const compacting = async (state) => {
    const keepFrom = `id:${state.messages.at(-1).id}`;
    await (await thread.session.open()).compact({ messages: user('S').messages, keepFrom });
    return echo(state);
  };
  await new StateGraph(MessagesAnnotation)
    .addSequence({ inner: graphOf(undefined, compacting), last })
    .addEdge(START, 'inner')
    .compile({ checkpointer: saver })
    .invoke(user('b'), { ...thread.config, durability: 'sync' });
  expect(texts((await graphOf(fresh()).getState(thread.config)).values).join(' ')).toBe(expected);
  expect((await stored(thread)).join(' ')).toBe(expected);
});

test('a merge that a tool asks for comes after its result', async () => {
  await graphOf(saver).invoke(user('a'), thread.config);
  await graphOf(saver).invoke(user('side'), (await thread.fork('side')).config);
  const tool_calls = [{ id: 'one', name: 'merge', args: {} }];
  const merge = async () => {
    const { status } = await thread.merge(['side'], { summary: 'Found' });
    return { messages: [new ToolMessage({ content: status, tool_call_id: 'one' })] };
  };
  await new StateGraph(MessagesAnnotation)
    .addSequence({
      call: () => ({ messages: [new AIMessage({ content: 'call', tool_calls })] }),
      merge,
      echo,
    })
    .addEdge(START, 'call')
    .compile({ checkpointer: saver })
    .invoke(user('b'), { ...thread.config, durability: 'sync' });
  const { messages } = await graphOf(saver).invoke(user('c'), thread.config);
  expect(texts({ messages }).slice(3)).toEqual([
    'call',
    'waiting',
    'Found',
    expect.stringContaining('Continue'),
    're waiting',
    'c',
    're c',
  ]);
});

test.each([NaN, { id: 7 }, Promise.resolve('a')])('%p is no id of a thread', async (thread_id) => {
  await expect(graphOf(saver).invoke(user('a'), { configurable: { thread_id } })).rejects.toThrow(
    'must be a string',
  );
});
