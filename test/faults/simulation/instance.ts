// The whole server, from its routes down to the ports of its stores, as one simulated process.

import { Api } from '../../support/servers/api.js';
import { Process } from './clock.js';
import { MODEL_SETTINGS } from './model-stand-in.js';
import {
  Catalog,
  createApp,
  Metrics,
  RedisLink,
  SearchIndex,
  SessionCache,
  Settings,
  Stores,
} from './server-code.js';

export const LEASE_MS = 6000;

/** What a caller has when the connection breaks, or when it gives up. */
export const NO_ANSWER = { status: 0, text: 'no answer', json: { code: 'no_answer' } };

export class Instance extends Process {
  /** For each request under way, how to end it. */
  requests = new Set();
  api = Object.assign(new Api(), { send: (...request) => this.send(...request) });

  constructor(name, clock) {
    super();
    this.name = name;
    this.clock = clock;
  }

  /** One that `sweeps` is a server, and looks for work that others left. */
  async boot({ network, log, redis, data }, { sweeps = true, ...given }) {
    const link = redis && new RedisLink(network.toRedis(this, redis), () => undefined);
    const stores = new Stores(network.toLog(this, log), link);
    const usual = { data, logLevel: 'silent', jobLeaseSeconds: LEASE_MS / 1000, snapshotEvents: 3 };
    const { open } = Stores;
    Stores.open = async () => stores;
    try {
      this.app = await createApp(new Settings({ ...MODEL_SETTINGS, ...usual, ...given }, sweeps));
      await this.app.init();
    } finally {
      Stores.open = open;
    }
  }

  send(method, url, payload, headers = {}) {
    if (this.isDead) return Promise.resolve(NO_ANSWER);
    return new Promise((resolve) => {
      const end = (answer) => {
        this.requests.delete(end);
        this.clock.after(0, undefined, () => resolve(answer));
      };
      this.requests.add(end);
      this.clock.after(0, this, () => {
        void this.app.inject({ method, url, payload, headers }).then((response) => {
          const { statusCode: status, body: text } = response;
          const isJson = /^application\/(problem\+)?json/.test(response.headers['content-type']);
          end({ status, text, json: isJson ? JSON.parse(text) : undefined });
        });
      });
    });
  }

  /** None of its timers fires again, and no reply reaches it. What it has sent still arrives. */
  crash() {
    if (this.isDead) return;
    this.isDead = true;
    for (const end of this.requests) end(NO_ANSWER);
    // Only to give back the files.
    void this.app.get(SessionCache).snapshots.close();
    void this.app.get(Catalog).close();
    void this.app.get(SearchIndex).close();
  }

  /** The contexts that it has served from Redis alone. */
  async windowHits() {
    const { values } = await this.app.get(Metrics).viewReads.get();
    const hits = values.find(({ labels }) => labels.view === 'window' && labels.result === 'hit');
    return hits?.value ?? 0;
  }
}
