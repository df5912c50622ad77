// A LangGraph thread on its SQLite checkpointer, in this process. By default LangGraph does not sync each commit.

import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { DeltaValue, MessagesValue, START, StateGraph, StateSchema } from '@langchain/langgraph';
import { z } from 'zod';

/** The fastest known LangGraph setup: plain objects in a delta channel, without message classes or ids. */
const plainDeltas = () =>
  new DeltaValue(
    z.array(z.any()).default(() => []),
    {
      reducer: (messages, writes) => messages.concat(...writes),
      snapshotFrequency: 10,
    },
  );

export function threadOfLangGraph(file, configuration) {
  const isDefault = configuration === 'default';
  const graph = new StateGraph(
    new StateSchema({ messages: isDefault ? MessagesValue : plainDeltas() }),
  )
    .addNode('step', () => ({}))
    .addEdge(START, 'step')
    .compile({ checkpointer: SqliteSaver.fromConnString(file) });
  const thread = { configurable: { thread_id: 'bench' } };
  return {
    append: (messages) =>
      isDefault
        ? graph.invoke({ messages }, thread)
        : graph.updateState(thread, { messages }, 'step'),
    read: async (place = thread) => (await graph.getState(place)).values.messages,
    mark: async () => (await graph.getState(thread)).config,
    fork: (place, messages) => graph.updateState(place, { messages }, 'step'),
  };
}
