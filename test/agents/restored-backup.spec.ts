// The integrations that keep a copy of a context, when the server goes back to a backup beneath them.

import { cpSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { AIMessage } from '@langchain/core/messages';
import { Annotation, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { AnabranchSaver } from '../../libs/integrations/src/langgraph/index.js';
import { AnabranchSession } from '../../libs/integrations/src/openai-agents/index.js';
import { asked } from '../support/agents/agent-items.js';
import { Deployment } from '../support/deployment.js';
import { scratchFolder } from '../support/folders.js';
import { range } from '../support/messages.js';

/** Each connects a program, which can `say` a word and `recall` all that have been said. */
const PROGRAMS = {
  'OpenAI Agents': (connection) => {
    const session = new AnabranchSession('s', connection);
    const recall = async () => (await session.getItems()).map(({ content }) => content);
    return { recall, say: (word) => session.addItems([asked(word)]).then(recall) };
  },
  'LangGraph, in its messages': (connection) =>
    graphProgram(connection, MessagesAnnotation, {
      writing: (word) => ({ messages: [new AIMessage(word)] }),
      reading: ({ messages }) => messages.map(({ content }) => content),
    }),
  'LangGraph, in another channel': (connection) =>
    graphProgram(
      connection,
      Annotation.Root({ words: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }) }),
      { writing: (word) => ({ words: [word] }), reading: ({ words }) => words },
    ),
};

function graphProgram(connection, state, { writing, reading }) {
  const checkpointer = new AnabranchSaver(connection);
  const { config } = checkpointer.thread('s');
  const graph = new StateGraph(state)
    .addNode('node', () => ({}))
    .addEdge(START, 'node')
    .compile({ checkpointer });
  return {
    say: (word) => graph.invoke(writing(word), { ...config, durability: 'sync' }),
    recall: async () => reading((await graph.getState(config)).values),
  };
}

describe.each(Object.entries(PROGRAMS))('%s', (_, connect) => {
  test.each([0, 1, 2])('forgets what a restored backup lacks, %d turns later', async (turns) => {
    const [deployment, backup] = [new Deployment(), scratchFolder()];
    let server = await deployment.serve();
    const { url } = server;
    const program = connect({ url, fetch: (to, init) => fetch(to.replace(url, server.url), init) });
    await program.say('kept');
    await server.stop();
    cpSync(deployment.folder, backup, { recursive: true });
    server = await deployment.serve();
    await program.say('lost');

    server = await deployment.serve({ DATA: backup });
    const [other, since] = [connect({ url: server.url }), range(turns).map(String)];
    for (const word of since) await other.say(word);
    expect(await program.recall()).toEqual(['kept', ...since]);
    await program.say('after');
    expect(await other.recall()).toEqual(['kept', ...since, 'after']);
  });

  test('goes on through an instance that does not know the time of a version', async () => {
    const { url } = await new Deployment().serve();
    const older = (to, init) => fetch(to.replace('sinceTime=', 'unknownHere='), init);
    const program = connect({ url, fetch: older });
    for (const word of ['a', 'b']) await program.say(word);
    expect(await program.recall()).toEqual(['a', 'b']);
  });
});
