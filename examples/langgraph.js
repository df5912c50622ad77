// Tries an idea on a fork of a LangGraph thread, and brings back a summary of it.
// Run `anabranch serve`, set OPENAI_API_KEY, and then: node examples/langgraph.js

import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { AnabranchSaver } from 'anabranch/langgraph';

const model = new ChatOpenAI({ model: process.env.OPENAI_MODEL ?? 'gpt-4o-mini' });
const saver = new AnabranchSaver();
const graph = new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addEdge(START, 'model')
  .compile({ checkpointer: saver });

async function ask(thread, content) {
  const { messages } = await graph.invoke({ messages: [{ role: 'user', content }] }, thread.config);
  console.log(`[${thread.branch}] ${content}\n${messages.at(-1).text}\n`);
}

const thread = saver.thread(`langgraph-${Date.now()}`);
await ask(thread, 'Our uploads are slow. Name two likely causes.');
await thread.checkpoint('causes');

await ask(thread, 'Suppose we rewrite it all in Rust.');
await thread.restore('causes');

const idea = await thread.fork('compression');
await ask(idea, 'Would compression help?');
await thread.merge(['compression']);

await ask(thread, 'What should we do first?');
console.log(`See it with: anabranch graph --session ${thread.session.key}`);
