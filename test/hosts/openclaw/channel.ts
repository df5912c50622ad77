// A stand-in for a chat service, which OpenClaw reaches through the plugin in channel-plugin/.

import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { inCheckout, scratchFolder } from '../../support/folders.js';
import { until } from '../../support/waiting.js';

export class ChannelStandIn {
  /** The messages that the service has taken, and those that it was given but has not taken. */
  delivered = [];
  refused = [];
  /** The status with which to answer a send. OpenClaw tries again after a 503. */
  statusFor = () => 200;
  /** OpenClaw waits for this just before each send. */
  review = () => undefined;
  #inbox = [];
  #readers = new Set();
  #handled = new Set();
  #count = 0;

  static async start() {
    const channel = new ChannelStandIn();
    channel.server = createServer(async (request, response) =>
      channel.#answer(request.url, await json(request), response),
    );
    await once(channel.server.listen(0, '127.0.0.1'), 'listening');
    return channel;
  }

  /** Adds the channel to OpenClaw's configuration. */
  addTo(config) {
    const folder = scratchFolder();
    cpSync(inCheckout('test/hosts/openclaw/channel-plugin'), folder, { recursive: true });
    return {
      ...config,
      channels: { standin: { url: `http://127.0.0.1:${this.server.address().port}` } },
      plugins: { allow: ['standin'], load: { paths: [folder] }, slots: { memory: 'none' } },
    };
  }

  textsTo = (user) => this.delivered.filter(({ to }) => to === user).map(({ text }) => text);

  /** Resolves when OpenClaw has dealt with the message, to what the user was sent in that time. */
  async say(from, text, { isAuthorized = true } = {}) {
    const before = this.textsTo(from).length;
    await this.#announce({ from, text, isAuthorized });
    return this.textsTo(from).slice(before).join('\n');
  }

  /** Takes every send again, and has OpenClaw retry those that wait. */
  async reconnect() {
    this.statusFor = () => 200;
    await this.#announce({ isReconnect: true });
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
  }

  async #announce(event) {
    const id = ++this.#count;
    this.#inbox.push({ id, ...event });
    this.#pass();
    await until(`OpenClaw has dealt with ${JSON.stringify(event)}`, () => this.#handled.has(id));
  }

  #pass() {
    for (const reader of this.#readers)
      if (this.#inbox.length > 0 && this.#readers.delete(reader))
        reader.end(JSON.stringify(this.#inbox.shift()));
  }

  async #answer(path, body, response) {
    if (path === '/next') {
      this.#readers.add(response.on('close', () => this.#readers.delete(response)));
      return this.#pass();
    }
    if (path === '/handled') this.#handled.add(body.id);
    if (path === '/review') await this.review(body.text);
    if (path !== '/send') return response.end();
    response.statusCode = this.statusFor(body.text);
    (response.statusCode === 200 ? this.delivered : this.refused).push(body);
    response.end(`m${this.delivered.length}`);
  }
}
