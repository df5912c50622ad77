// Importing this gives a test file a server, and each of its tests a saver and a thread.

import { randomUUID } from 'node:crypto';
import { beforeAll, beforeEach } from '@jest/globals';
import { AIMessage } from '@langchain/core/messages';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { AnabranchSaver } from '../../../libs/integrations/src/langgraph/index.js';
import { Deployment } from '../../support/deployment.js';
import { SECRET, token } from '../../support/tokens.js';

export const deployment = new Deployment({ AUTH_SECRET: SECRET });
export let connection, saver, thread;

beforeAll(async () => {
  connection = { url: (await deployment.serve()).url, token: await token() };
});
beforeEach(async () => {
  saver = new AnabranchSaver(connection);
  thread = saver.thread(`ada@example.com/${randomUUID()} ü`);
  await thread.session.put({ format: 'langchain', policy: { requireFence: true } });
});

export const fresh = (options) => new AnabranchSaver({ ...connection, ...options });
export const user = (content) => ({ messages: [{ role: 'user', content }] });
export const texts = ({ messages }) => messages.map(({ content }) => content);
export const stored = async ({ session, branch }) =>
  (await session.context({ ref: branch })).messages.map(
    ({ kwargs, content }) => content ?? kwargs.content,
  );
export const exported = ({ session }) => session.export({ format: 'anabranch' });
export const count = (text, part) => text.split(part).length - 1;
export const echo = ({ messages }) => ({
  messages: [new AIMessage(`re ${messages.at(-1).content}`)],
});
export const graphOf = (checkpointer, node = echo, state = MessagesAnnotation) =>
  new StateGraph(state).addNode('node', node).addEdge(START, 'node').compile({ checkpointer });
