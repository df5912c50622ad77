// OpenClaw for the shared suite: its Gateway, spoken to as its own clients do.

import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { until } from '../../support/waiting.js';
import { CONTEXT_WINDOW, installOpenClaw } from './gateway.js';

const textOf = ({ content }) =>
  typeof content === 'string' ? content : content.map(({ text }) => text ?? '').join('');

/** `configure` may change OpenClaw's configuration. */
export async function install({ model, variables, configure = (config) => config }) {
  const home = scratchFolder();
  const openClaw = await installOpenClaw(home, model.url, {
    variables,
    configure: (config) =>
      configure({ ...config, plugins: { allow: ['anabranch'], slots: { memory: 'none' } } }),
  });
  await new Deployment().succeed('openclaw install', { variables: { HOME: home } });
  // OpenClaw refuses to work if a workspace that had files has become empty.
  writeFileSync(join(openClaw.workspace, 'README.md'), 'A workspace.\n');
  let lastPrompt;

  const host = {
    openClaw,
    sessionKey: 'agent:main:main',
    project: openClaw.workspace,
    models: ['m1', 'm2'],
    contextWindow: CONTEXT_WINDOW,
    resetsInPlace: true,
    readCall: (path) => ({ name: 'read', input: { path } }),
    ownCall: (name, input) => ({ name: `anabranch_${name}`, input }),

    call: (method, params) => host.gateway.call(method, params),
    history: async () =>
      (await host.call('chat.history', { sessionKey: host.sessionKey })).messages,

    async resume() {
      host.gateway = await openClaw.startGateway();
    },
    async start() {
      const hasRun = host.gateway !== undefined;
      await host.resume();
      if (hasRun) await host.newConversation();
    },

    async send(message, more) {
      const request = { sessionKey: host.sessionKey, message, idempotencyKey: randomUUID() };
      const { runId } = await host.call('chat.send', { ...request, ...more });
      expect(await host.call('agent.wait', { runId, timeoutMs: 280_000 })).toMatchObject({
        status: 'ok',
      });
    },

    say(text, { image } = {}) {
      lastPrompt = text;
      const content = image && readFileSync(image, 'base64');
      const attachments = content && [{ type: 'image', mimeType: 'image/png', content }];
      return host.send(text, { attachments });
    },

    async command(line, awaited) {
      await host.send(`/${line}`);
      const answer = await until(`/${line} is answered`, async () => {
        const [asked, last] = (await host.history()).slice(-2);
        return last?.role === 'assistant' && textOf(asked) === `/${line}` && last;
      });
      expect(textOf(answer)).toMatch(awaited);
      return textOf(answer);
    },

    shown: async () => (await host.history()).map(textOf).join('\n'),
    newConversation: () => host.call('sessions.reset', { key: host.sessionKey }),
    useModel: (name) => host.send(`/model mock/${name}`),
    compact: () => host.call('sessions.compact', { key: host.sessionKey }),

    async takeBackLastTurn() {
      const prompt = (await host.history()).findLast((one) => textOf(one) === lastPrompt);
      const entryId = prompt.__openclaw.id;
      await host.call('sessions.rewind', { sessionKey: host.sessionKey, entryId });
    },

    close: () => host.gateway.stop(),
    kill: () => host.gateway.stop('SIGKILL'),
    async dispose() {
      await host.gateway?.stop('SIGKILL');
    },
  };
  return host;
}
