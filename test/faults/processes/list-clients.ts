// Clients that append to lists, fork them and read them over plain HTTP, and keep the history that
// `list-checker.ts` judges. A list is a branch, and is named `session/branch`.

import { randomUUID } from 'node:crypto';
import { diceFor } from '../../support/random/dice.js';
import { range, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

const WRITERS = 6;
/** These go on while a frozen process keeps every writer waiting for a lock. */
const READERS = 2;
/** Clients move on to a new session after so many operations, so that reads stay small. */
const OPERATIONS_PER_SESSION = 1000;
export const VALUE_PREFIX = 'value-';

const { below, pick } = diceFor('list clients');
const oneIn = (count) => below(count) === 0;

function outcomeOf({ status, answer, error }) {
  if (error) return error.cause?.code === 'ECONNREFUSED' ? 'failed' : 'unknown';
  if (status === 200) return 'ok';
  return answer.code === 'outcome_unknown' ? 'unknown' : 'failed';
}

export class ListClients {
  history = [];
  /** Answers that no fault excuses. */
  surprises = [];
  sessions = [];
  #inFlight = new Set();
  #unfinished = new Set();
  #away = new Set();
  #versions = new Map();
  #lists;
  #ticks = 0;
  #stopping = false;
  #running;

  /** `servers` may be changed while the clients run. */
  constructor(servers) {
    this.servers = servers;
  }

  start() {
    this.#openSession();
    let turns = 0;
    const write = () => pick([this.#append, this.#append, this.#append, this.#read]);
    this.#running = Promise.all([
      ...range(WRITERS).map(() => this.#loop(() => (++turns % 50 === 0 ? this.#fork : write()))),
      ...range(READERS).map(() => this.#loop(() => this.#read)),
    ]);
  }

  async stop() {
    this.#stopping = true;
    await this.#running;
    await until('every request has ended', () => this.#unfinished.size === 0);
  }

  /** Waits until so many more operations of this sort have ended. */
  async progress(count, matches = () => true) {
    const from = this.history.length;
    await until(
      `${count} operations have ended`,
      () => this.surprises.length > 0 || this.history.slice(from).filter(matches).length >= count,
    );
  }

  writesOn(server) {
    return [...this.#inFlight].filter((sent) => sent.server === server && sent.body);
  }

  /** Its clients move on to the others. What it has been sent stays in flight, and is logged in the end. */
  leave(server) {
    this.#away.add(server);
    for (const sent of this.#inFlight) if (sent.server === server) sent.operation.moveOn();
  }

  returnTo(server) {
    this.#away.delete(server);
  }

  /** Without waiting for the answers. */
  visit(server) {
    for (const act of [this.#read, this.#append]) this.#begin(act, server);
  }

  async readOn(server, list) {
    await this.#begin(this.#read, server, list);
  }

  #openSession() {
    this.sessions.push(randomUUID());
    this.#lists = [`${this.sessions.at(-1)}/main`];
  }

  #anyServer() {
    return pick(this.servers.filter((server) => !this.#away.has(server)));
  }

  async #loop(choose) {
    while (!this.#stopping) {
      if (this.history.length >= this.sessions.length * OPERATIONS_PER_SESSION) this.#openSession();
      await this.#begin(choose(), this.#anyServer());
    }
  }

  /** Resolves when the operation has ended, or its client has moved on. */
  #begin(wanted, server, list = oneIn(2) ? this.#lists[0] : pick(this.#lists)) {
    // The first append makes the session.
    const act = this.#versions.has(`${list.split('/')[0]}/main`) ? wanted : this.#append;
    return new Promise((moveOn) => {
      const operation = { list, began: this.#ticks++, moveOn };
      this.#unfinished.add(operation);
      void act.call(this, operation, server).then((result) => {
        this.#unfinished.delete(operation);
        this.history.push({ list, began: operation.began, ended: this.#ticks++, ...result });
        moveOn();
      });
    });
  }

  async #read(operation, server) {
    const path = `context?ref=${operation.list.split('/')[1]}`;
    const { outcome, answer } = await this.#send({ operation, server, path });
    return { kind: 'read', outcome, values: answer?.messages?.map(({ content }) => content) };
  }

  async #append(operation, server) {
    const { list, began } = operation;
    const values = range(pick([1, 1, 3])).map((at) => `${VALUE_PREFIX}${began}.${at}`);
    const body = { branch: list.split('/')[1], messages: values.map(user) };
    // Most of these are refused, since others write too.
    if (oneIn(8)) body.ifVersion = this.#versions.get(list);
    const { outcome, answer } = await this.#write({ operation, server, path: 'messages', body });
    if (outcome === 'ok') this.#versions.set(list, answer.version);
    return { kind: 'append', outcome, values };
  }

  async #fork(operation, server) {
    const [session, from] = operation.list.split('/');
    const [body, lists] = [{ from, name: `fork-${operation.began}` }, this.#lists];
    const { outcome } = await this.#write({ operation, server, path: 'branches', body });
    const list = `${session}/${body.name}`;
    if (outcome === 'ok') lists.push(list);
    return { kind: 'fork', outcome, list, parent: operation.list };
  }

  /** Half have a key, and are tried again. The others would show a duplicate that a key hides. */
  async #write(request) {
    const headers = oneIn(2) ? { 'idempotency-key': randomUUID() } : undefined;
    const first = await this.#send({ ...request, headers });
    if (!headers || first.outcome !== 'unknown') return first;
    const second = await this.#send({ ...request, headers, server: this.#anyServer() });
    return second.outcome === 'ok' ? second : first;
  }

  async #send(request) {
    const { operation, server, path, body, headers } = request;
    this.#inFlight.add(request);
    const result = await fetch(
      `${server.url}/v1/sessions/${operation.list.split('/')[0]}/${path}`,
      {
        headers: { 'content-type': 'application/json', ...headers },
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      },
    )
      .then(async (response) => ({ status: response.status, answer: await response.json() }))
      .catch((error) => ({ error }));
    this.#inFlight.delete(request);
    request.outcome = outcomeOf(result);
    const { status = 200, answer } = result;
    if (![200, 503].includes(status) && answer.code !== 'stale_write') this.surprises.push(answer);
    return { outcome: request.outcome, answer };
  }
}
