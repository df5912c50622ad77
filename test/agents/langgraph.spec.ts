import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { AIMessage, HumanMessage, RemoveMessage, ToolMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import {
  Annotation,
  Command,
  entrypoint,
  getPreviousState,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  MessagesDeltaValue,
  START,
  StateGraph,
  StateSchema,
} from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import fc from 'fast-check';
import { z } from 'zod';
import { AnabranchSaver } from '../../libs/integrations/src/langgraph/index.js';
import { startAgentModelStandIn } from '../support/agent-model-stand-in.js';
import { Deployment } from '../support/deployment.js';
import { runExample } from '../support/examples.js';
import { refusalOf } from '../support/provider-rules.js';
import { SECRET, token } from '../support/tokens.js';

const deployment = new Deployment({ AUTH_SECRET: SECRET });
let connection, standIn, saver, thread;

beforeAll(async () => {
  connection = { url: (await deployment.serve()).url, token: await token() };
  standIn = await startAgentModelStandIn();
});
afterAll(() => standIn.close());
beforeEach(async () => {
  saver = new AnabranchSaver(connection);
  thread = saver.thread(`ada@example.com/${randomUUID()} ü`);
  await thread.session.put({ format: 'langchain', policy: { requireFence: true } });
});

const fresh = (options) => new AnabranchSaver({ ...connection, ...options });
const user = (content) => ({ messages: [{ role: 'user', content }] });
const texts = ({ messages }) => messages.map(({ content }) => content);
const stored = async ({ session, branch }) =>
  (await session.context({ ref: branch })).messages.map(
    ({ kwargs, content }) => content ?? kwargs.content,
  );
const exported = ({ session }) => session.export({ format: 'anabranch' });
const fenceOf = async ({ session, branch }) => ({
  ifVersion: (await session.branch(branch)).version,
});
const count = (text, part) => text.split(part).length - 1;
const echo = ({ messages }) => ({ messages: [new AIMessage(`re ${messages.at(-1).content}`)] });
const graphOf = (checkpointer, node = echo, state = MessagesAnnotation) =>
  new StateGraph(state).addNode('node', node).addEdge(START, 'node').compile({ checkpointer });

describe('with ChatOpenAI, a tool and an interrupt', () => {
  function agent(checkpointer) {
    const deploy = tool(({ to }) => `${to}: ${interrupt(`Deploy to ${to}?`)}`, {
      name: 'deploy',
      description: 'Deploys.',
      schema: z.object({ to: z.string() }),
    });
    const configuration = { baseURL: `${standIn.url}/v1` };
    const model = new ChatOpenAI({
      model: 'stand-in',
      apiKey: 'dummy-key',
      configuration,
    }).bindTools([deploy]);
    return new StateGraph(MessagesAnnotation)
      .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
      .addNode('tools', new ToolNode([deploy]))
      .addEdge(START, 'model')
      .addConditionalEdges('model', toolsCondition)
      .addEdge('tools', 'model')
      .compile({ checkpointer });
  }
  const DEPLOY = { call: { name: 'deploy', input: { to: 'prod' } } };

  /** Runs the graph, and gives what the model was last sent. */
  async function run(graph, input, { config }, ...script) {
    standIn.script.push(...script);
    await graph.invoke(input, config);
    expect(refusalOf('openai-chat', standIn.requests.at(-1))).toBeUndefined();
    return standIn.requests
      .at(-1)
      .messages.map(({ content, tool_calls }) => tool_calls?.[0].function.name ?? content);
  }

  test('the model is sent what a restore, a fork and a summarised merge have left', async () => {
    const graph = agent(saver);
    standIn.script.push(DEPLOY);
    expect((await graph.invoke(user('Ship it'), thread.config)).__interrupt__).toMatchObject([
      { value: 'Deploy to prod?' },
    ]);
    await thread.checkpoint('asked');
    const resume = (answer) => new Command({ resume: answer });
    expect(await run(agent(fresh()), resume('yes'), thread, 'Shipped')).toEqual([
      'Ship it',
      'deploy',
      'prod: yes',
    ]);

    await thread.restore('asked');
    expect(await run(graph, resume('no'), thread, 'Held')).toEqual([
      'Ship it',
      'deploy',
      'prod: no',
    ]);

    const trunk = ['Ship it', 'deploy', 'prod: no', 'Held'];
    const fork = await thread.fork('why');
    expect(await run(graph, user('Why?'), fork, 'The cache is cold.')).toEqual([...trunk, 'Why?']);
    expect(await stored(thread)).toHaveLength(4);

    const { summary } = await thread.merge(['why']);
    expect(summary).toContain('The cache is cold.');
    const merged = [...trunk, expect.stringContaining('on the side'), summary, 'Next?'];
    expect(await run(graph, user('Next?'), thread, 'Warm it')).toEqual(merged);
    expect(await run(agent(fresh()), user('Go'), thread, 'Done')).toEqual([
      ...merged,
      'Warm it',
      'Go',
    ]);
    for (const again of [{}, { summary: 'Again' }, { strategy: 'verbatim' }])
      expect(await thread.merge(['why'], again)).toMatchObject({ nothingNew: true, entries: [] });
    await thread.session.append([{ type: 'human', content: 'Thanks' }], await fenceOf(thread));

    for (const provider of ['anthropic', 'openai-chat']) {
      const context = await thread.session.context({ for: provider });
      expect([refusalOf(provider, context), context.repairs, context.messages.length]).toEqual([
        undefined,
        [],
        11,
      ]);
    }
    const { to } = await thread.session.diff({ from: 'main', to: 'why' });
    expect(to.entries.filter(({ role }) => role).map(({ preview }) => preview)).toEqual([
      'Why?',
      'The cache is cold.',
    ]);
  });

  test('a restore and a verbatim merge by the command line reach a saver that is running', async () => {
    const settings = { URL: connection.url, TOKEN: connection.token };
    const cli = async (line) => {
      const { version } = await thread.session.branch('main');
      await deployment.succeed(
        `${line} --session "${thread.session.key}" --if-version ${version}`,
        { settings },
      );
    };
    const graph = agent(saver);
    await run(graph, user('a'), thread, 'A');
    const { checkpoint_id } = (await graph.getState(thread.config)).config.configurable;
    await run(graph, user('b'), await thread.fork('side'), 'B');
    await run(graph, user('wrong'), thread, 'Wrong');
    await cli(`checkpoint restore id:${checkpoint_id}`);
    await cli('session merge side');
    expect(await run(graph, user('c'), thread, 'C')).toEqual(['a', 'A', 'b', 'B', 'c']);
    expect(await stored(thread)).toEqual(['a', 'A', 'b', 'B', 'c', 'C']);
  });

  test('a streamed reply is stored once, and rewinds nothing', async () => {
    const { epoch } = await thread.session.branch('main');
    for (const reply of ['first-reply', 'second-reply']) {
      standIn.script.push(reply);
      const config = { ...thread.config, streamMode: 'messages' };
      for await (const [chunk] of await agent(fresh()).stream(user('Hi'), config))
        expect(chunk.type).toBe('ai');
    }
    expect(standIn.requests.at(-1).stream).toBe(true);
    expect(count(await exported(thread), 'first-reply')).toBe(1);
    expect(await thread.session.branch('main')).toMatchObject({ epoch });
  });

  test('the example runs', async () => {
    const variables = {
      ...standIn.variables,
      ANABRANCH_URL: connection.url,
      ANABRANCH_TOKEN: connection.token,
    };
    expect(await runExample('langgraph.js', variables)).toContain(
      '[compression] Would compression help?',
    );
    const sent = JSON.stringify(standIn.requests.at(-1).messages);
    expect([sent.includes('on the side'), sent.includes('Rust')]).toEqual([true, false]);
  });
});

test('storage grows linearly, and the work of a turn does not grow', async () => {
  const words = (name) => `<${name}>`.padEnd(500, '.');
  const reply = ({ messages }) => ({
    messages: [new AIMessage(words(`reply ${messages.length}`))],
  });
  let work;
  const counting = async (url, request) => {
    const response = await fetch(url, request);
    work.requests++;
    work.sent += request.body?.length ?? 0;
    work.read += (await response.clone().text()).length;
    return response;
  };
  const warm = graphOf(fresh({ fetch: counting }), reply);
  const sizes = [];
  const works = [];
  for (let turn = 1; turn <= 100; turn++) {
    work = { requests: 0, sent: 0, read: 0 };
    const isMeasured = [25, 50, 100].includes(turn);
    const graph = isMeasured ? graphOf(fresh({ fetch: counting }), reply) : warm;
    await graph.invoke({ messages: [new HumanMessage(words(`ask ${turn}`))] }, thread.config);
    works[turn] = work;
    if (!isMeasured) continue;
    sizes.push((await exported(thread)).length);
    work.read -= JSON.stringify(await thread.session.context()).length;
  }
  expect(sizes[1] / sizes[0]).toBeLessThan(2.05);
  expect(sizes[2] / sizes[1]).toBeLessThan(2.05);
  for (const [early, late] of [
    [works[24], works[99]],
    [works[25], works[100]],
  ]) {
    expect(late.requests).toBe(early.requests);
    expect(late.sent).toBeLessThan(early.sent * 1.1);
    expect(late.read).toBeLessThan(early.read * 1.1);
  }
  const all = await exported(thread);
  expect([count(all, '<ask 7>'), count(all, '<ask 51>'), count(all, '<reply 13>')]).toEqual([
    1, 1, 1,
  ]);
}, 240_000);

test('a subgraph, which is given all messages on each turn, adds no copies of them', async () => {
  const sizes = [];
  for (let turn = 1; turn <= 20; turn++) {
    await graphOf(fresh(), graphOf(undefined)).invoke(user(`<${turn}>`), thread.config);
    if (turn % 10 === 0) sizes.push((await exported(thread)).length);
  }
  expect(sizes[1] / sizes[0]).toBeLessThan(2.05);
  expect(count(await exported(thread), 're <3>')).toBe(2);
});

test('a fork is emptied and a thread deleted, and a fork that was never made is refused', async () => {
  const graph = graphOf(saver);
  await graph.invoke(user('a'), thread.config);
  const [main, side] = [thread, await thread.fork('side')].map(
    ({ config }) => config.configurable.thread_id,
  );
  await saver.deleteThread(side);
  expect(texts(await graph.invoke(user('b'), saver.thread(side).config))).toEqual(['b', 're b']);
  expect(await stored(thread)).toEqual(['a', 're a']);
  await expect(graph.invoke(user('b'), saver.thread(`${main}@@none`).config)).rejects.toMatchObject(
    { code: 'ref_not_found' },
  );
  await saver.deleteThread(main);
  await thread.checkpoint('empty');
  expect(texts(await graph.invoke(user('c'), thread.config))).toEqual(['c', 're c']);
});

test('a verb creates a new thread in its format, and works after the graph has rewound it', async () => {
  const one = saver.thread(randomUUID());
  await one.checkpoint('empty');
  expect(await one.session.get()).toMatchObject({ format: 'langchain' });
  const { messages } = await graphOf(saver).invoke(user('a'), one.config);
  const removal = new RemoveMessage({ id: messages[0].id });
  await graphOf(saver).updateState(one.config, { messages: [removal] }, 'node');
  await one.restore('empty');
  expect(await stored(one)).toEqual([]);
});

test('the command line shows the messages, and not the records between them', async () => {
  const settings = { URL: connection.url, TOKEN: connection.token };
  const cli = async (line) =>
    (await deployment.succeed(`${line} --session "${thread.session.key}"`, { settings }))
      .replace(/e\d+ +(\[.*?\] )?/g, '')
      .trim()
      .split('\n');
  const graph = graphOf(saver);
  await graph.invoke(user('a'), thread.config);
  await graph.invoke(user('b'), (await thread.fork('side')).config);
  await graph.invoke(user('c'), thread.config);

  expect(await cli('history')).toEqual([
    'assistant: re c',
    'user: c',
    'assistant: re a',
    'user: a',
    '… and 10 entries of bookkeeping, which --json has',
  ]);
  expect((await cli('diff side')).slice(-3, -1)).toEqual(['user: b', 'assistant: re b']);
  expect(await cli('graph')).toEqual([
    '* (HEAD -> main)',
    '* assistant: re c',
    '* user: c',
    '| * (side)',
    '| * assistant: re b',
    '| * user: b',
    '|/',
    '* e7',
    '* assistant: re a',
    '* user: a',
    '* start',
  ]);
  expect(count((await cli('graph --full')).join(), 'unseen')).toBe(15);

  for (const word of 'defgh') await graph.invoke(user(word), thread.config);
  expect((await cli('graph')).slice(0, 3)).toEqual([
    '* (HEAD -> main)',
    '* assistant: re h',
    expect.stringContaining('more entries'),
  ]);
});

test('a sliding window is stored again on each turn, and storage is still linear', async () => {
  const trimming = (state) => ({
    messages: [
      ...state.messages.slice(0, -3).map(({ id }) => new RemoveMessage({ id })),
      ...echo(state).messages,
    ],
  });
  const sizes = [];
  for (let turn = 1; turn <= 30; turn++) {
    await graphOf(saver, trimming).invoke(user(`<${turn}>`), thread.config);
    if (turn % 10 === 0) sizes.push((await exported(thread)).length);
  }
  expect(await stored(thread)).toEqual(['<29>', 're <29>', '<30>', 're <30>']);
  expect(count(await exported(thread), 're <7>')).toBe(3);
  expect((sizes[2] - sizes[1]) / (sizes[1] - sizes[0])).toBeLessThan(1.05);
});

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

test('a bundle moves a whole thread, and a list of messages moves its conversation', async () => {
  const State = Annotation.Root({ ...MessagesAnnotation.spec, topic: Annotation() });
  const graph = graphOf(saver, echo, State);
  await graph.invoke(user('a'), thread.config);
  await thread.checkpoint('good');
  await graph.invoke({ ...user('wrong'), topic: 'wrong' }, thread.config);
  await thread.restore('good');
  await graph.invoke({ ...user('b'), topic: 'right' }, thread.config);

  for (const [format, topic] of [
    ['anabranch', 'right'],
    ['langchain', undefined],
  ]) {
    const copy = saver.thread(randomUUID());
    await copy.session.import(Buffer.from(await thread.session.export({ format })));
    const state = await graph.invoke(user('c'), copy.config);
    expect([texts(state), state.topic]).toEqual([['a', 're a', 'b', 're b', 'c', 're c'], topic]);
  }
});

test('the conversation may be in another channel, and the keys may have a prefix', async () => {
  const own = fresh({ channel: 'chat', prefix: 'app:' });
  const state = Annotation.Root({ chat: MessagesAnnotation.spec.messages });
  const graph = graphOf(own, ({ chat }) => ({ chat: echo({ messages: chat }).messages }), state);
  const one = own.thread(thread.config);
  await graph.invoke({ chat: ['a'] }, (await one.fork('side')).config);
  await one.merge(['side'], { strategy: 'verbatim' });
  const { chat } = await graph.invoke({ chat: ['b'] }, one.config);
  expect(texts({ messages: chat })).toEqual(['a', 're a', 'b', 're b']);
  expect(await stored(saver.thread(`app:${thread.session.key}`))).toHaveLength(4);
});

test('a token that is confined to a fork runs the graph there, and only there', async () => {
  await graphOf(saver).invoke(user('a'), thread.config);
  const { config } = await thread.fork('side');
  const confined = fresh({ token: await token({ scope: 'read write', branch: 'side' }) });
  const graph = graphOf(confined, graphOf(undefined));
  expect(texts(await graph.invoke(user('b'), config))).toEqual(['a', 're a', 'b', 're b']);
  await expect(graph.invoke(user('c'), thread.config)).rejects.toMatchObject({ code: 'forbidden' });
});

test('nothing is lost or repeated when answers are lost', async () => {
  let calls = 0;
  const lossy = async (url, request) => {
    const response = await fetch(url, request);
    if (++calls % 3 === 0) throw new TypeError('fetch failed');
    return response;
  };
  for (const word of ['a', 'b'])
    await graphOf(fresh({ fetch: lossy })).invoke(user(word), thread.config);
  expect(await stored(thread)).toEqual(['a', 're a', 'b', 're b']);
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

test.each([
  [
    'a delta channel',
    () => graphOf(saver, echo, new StateSchema({ messages: MessagesDeltaValue })),
  ],
  [
    'the functional API',
    () =>
      entrypoint({ name: 'chat', checkpointer: saver }, (input) => ({
        messages: [
          ...(getPreviousState()?.messages ?? []),
          ...input.messages,
          ...echo(input).messages,
        ],
      })),
  ],
])('a thread with %s is restored and forked', async (_, build) => {
  await build().invoke(user('a'), thread.config);
  await thread.checkpoint('good');
  await build().invoke(user('wrong'), thread.config);
  await thread.restore('good');
  for (const { config } of [await thread.fork('side'), thread])
    expect(texts(await build().invoke(user('b'), config))).toEqual(['a', 're a', 'b', 're b']);
});
