import { connect } from 'node:net';

/** A minimal HTTP client: one request at a time on one socket. It is lean because it shares the CPU with the servers. */
export class Connection {
  constructor({ url }) {
    const { hostname, port } = new URL(url);
    this.host = `${hostname}:${port}`;
    this.socket = connect({ host: hostname, port, noDelay: true });
    this.socket.on('data', (bytes) => this.receive(bytes));
    this.socket.on('error', (error) => this.answer?.reject(error));
    this.socket.on('close', () => this.answer?.reject(new Error('The server has hung up.')));
  }

  call(path, body, idempotencyKey) {
    const key = idempotencyKey ? `\r\nidempotency-key: ${idempotencyKey}` : '';
    const head = body
      ? `POST ${path} HTTP/1.1\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}${key}`
      : `GET ${path} HTTP/1.1`;
    this.socket.write(`${head}\r\nhost: ${this.host}\r\n\r\n${body ?? ''}`);
    return new Promise((resolve, reject) => (this.answer = { resolve, reject, parts: [] }));
  }

  receive(bytes) {
    const { answer } = this;
    let part = bytes;
    if (answer.parts.length === 0) {
      const bodyStart = bytes.indexOf('\r\n\r\n') + 4;
      const head = bytes.latin1Slice(0, bodyStart);
      answer.ok = head.startsWith('HTTP/1.1 200');
      answer.missing = Number(/content-length: (\d+)/i.exec(head)[1]);
      part = bytes.subarray(bodyStart);
    }
    answer.parts.push(part);
    if ((answer.missing -= part.length) > 0) return;
    const text = Buffer.concat(answer.parts).toString();
    if (answer.ok) answer.resolve(text);
    else answer.reject(new Error(text));
  }

  close() {
    this.socket.destroy();
  }
}

/** Calls `work(connection, at)` for each `at` below `count`, on 64 connections at once. */
export async function onManyConnections(server, count, work) {
  let next = 0;
  async function take() {
    const connection = new Connection(server);
    while (next < count) await work(connection, next++);
    connection.close();
  }
  await Promise.all(Array.from({ length: 64 }, take));
}
