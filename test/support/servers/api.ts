// Calls the API over plain HTTP, without the project's client, so that tests see what any program would.

import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import { elementsOf, membersOf } from '#json';

const { answers } = await globalThis.builtCode.contract();

/** Every server has the same routes, so a test file asks only its first server for them. */
let knownRoutes;

async function routesAt(url) {
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  return Object.entries(paths).map(([path, operations]) => ({
    pattern: new RegExp(`^${path.replace(/\{\w+\}/g, '[^/]+')}$`),
    operations,
  }));
}

export class Api {
  constructor(url, routes, headers = {}) {
    this.url = url;
    this.routes = routes;
    this.headers = headers;
  }

  with(token) {
    return new Api(this.url, this.routes, { authorization: `Bearer ${token}` });
  }

  static async at(url) {
    knownRoutes ??= await routesAt(url);
    return new Api(url, knownRoutes);
  }

  /** Sends text and bytes as they are, and other bodies as JSON. Checks the answer against its documented schema. */
  async send(method, path, body, headers = {}) {
    const isRaw = body === undefined || typeof body === 'string' || ArrayBuffer.isView(body);
    const response = await fetch(this.url + path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: {
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...this.headers,
        ...headers,
      },
    });
    const { status } = response;
    const text = await response.text();
    const json = JSON.parse(text);
    const schema =
      answers[status === 200 || path === '/ready' ? this.answerName(method, path) : 'Problem'];
    if (schema) expect(Object.keys(schema.parse(json)).sort()).toEqual(Object.keys(json).sort());
    return { status, text, json, headers: response.headers };
  }

  answerName(method, path) {
    const { operations } = this.routes.find(({ pattern }) => pattern.test(path.split('?')[0]));
    const { content } = operations[method.toLowerCase()].responses[200];
    return content?.['application/json']?.schema.$ref?.split('/').at(-1);
  }

  async get(path) {
    return accepted(await this.send('GET', path));
  }

  /** Returns the sum of the Prometheus samples whose lines begin with `anabranch_` and then `start`. */
  async metric(start) {
    const lines = (await (await fetch(`${this.url}/metrics`)).text()).split('\n');
    return lines
      .filter((line) => line.startsWith(`anabranch_${start}`))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  async all(path, query = {}) {
    const items = [];
    for (let cursor = {}; cursor;) {
      const page = await this.get(
        `${path}?${new URLSearchParams({ limit: 1000, ...query, ...cursor })}`,
      );
      items.push(...page.items);
      cursor = page.next !== null && { cursor: page.next };
    }
    return items;
  }

  session(key = randomUUID(), headers = {}) {
    return new SessionApi(this, key, headers);
  }
}

function accepted({ status, text, json }) {
  if (status !== 200) throw new Error(`Refused with ${status}: ${text}`);
  return json;
}

class SessionApi {
  constructor(api, key, headers) {
    this.api = api;
    this.key = key;
    this.headers = headers;
  }

  as(actor) {
    return this.api.session(this.key, { ...this.headers, 'anabranch-actor': actor });
  }

  keyed(key) {
    return this.api.session(this.key, { ...this.headers, 'idempotency-key': key });
  }

  on(api) {
    return api.session(this.key, this.headers);
  }

  send(method, path, body) {
    const base = `/v1/sessions/${encodeURIComponent(this.key)}`;
    return this.api.send(method, path ? `${base}/${path}` : base, body, this.headers);
  }

  async call(method, path, body) {
    return accepted(await this.send(method, path, body));
  }

  /** Sends a request that must be refused, and returns the body of the error. */
  async refusal(method, path, body) {
    const { status, json } = await this.send(method, path, body);
    expect(status).toBeGreaterThanOrEqual(400);
    expect(json.status).toBe(status);
    return json;
  }

  get(path, query) {
    return this.call('GET', query ? `${path}?${new URLSearchParams(query)}` : path);
  }

  post(path, body) {
    return this.call('POST', path, body);
  }

  append(messages, fields = {}) {
    return this.post('messages', { messages, ...fields });
  }

  appendTexts(texts, fields = {}) {
    const rest = JSON.stringify({ ...fields, messages: [] }).slice(0, -2);
    return this.post('messages', `${rest}${texts.join(',')}]}`);
  }

  fork(name, from) {
    return this.post('branches', { name, from });
  }

  restore(ref, fields) {
    return this.post(`restore/${encodeURIComponent(ref)}`, fields);
  }

  /** Queues an effect, and returns its id. */
  async queue(fields = {}) {
    return (await this.post('effects', { kind: 'send', ...fields })).id;
  }

  /** Waits until a job has ended or has the status `waiting`, and returns it. */
  settled(id) {
    return this.get(`jobs/${id}`, { wait: 90 });
  }

  async merge(sources, fields = {}) {
    return this.settled((await this.post('merges', { sources, ...fields })).id);
  }

  async compact(fields = {}) {
    return this.settled((await this.post('compactions', fields)).id);
  }

  async erase(fields) {
    return this.settled((await this.post('erasures', fields)).id);
  }

  async close() {
    return this.settled((await this.post('close')).job);
  }

  async contents(ref = 'main') {
    return (await this.get('context', { ref })).messages.map(({ content }) => content);
  }

  /** Returns the exact JSON text of each message in the context. */
  async texts(ref = 'main') {
    const answer = await this.send('GET', `context?ref=${encodeURIComponent(ref)}`);
    accepted(answer);
    return [...elementsOf(membersOf(answer.text).get('messages'))];
  }

  /** Exports the session, and returns the bytes. */
  async file(query = {}) {
    const path = `/v1/sessions/${encodeURIComponent(this.key)}/export?${new URLSearchParams(query)}`;
    const response = await fetch(this.api.url + path, { headers: this.api.headers });
    const bytes = Buffer.from(await response.arrayBuffer());
    accepted({ status: response.status, text: bytes.toString('utf8', 0, 1000) });
    return bytes;
  }

  /** Returns the context's texts, with `call ID` for each tool call, whatever the session's format. */
  async said(query = {}) {
    const { messages } = await this.get('context', { for: 'anthropic', ...query });
    const wordsOf = (content) =>
      typeof content === 'string'
        ? content
        : content.flatMap((block) =>
            block.type === 'tool_use'
              ? `call ${block.id}`
              : wordsOf(block.text ?? block.content ?? block.type),
          );
    return messages.flatMap(({ content }) => wordsOf(content));
  }

  all(path, query) {
    return this.api.all(`/v1/sessions/${encodeURIComponent(this.key)}/${path}`, query);
  }

  async eventTypes() {
    return (await this.all('log')).map(({ type }) => type);
  }
}
