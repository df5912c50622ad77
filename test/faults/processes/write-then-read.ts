import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';

/**
 * Posts as Python's clients do: not a byte of the answer is read until the whole body has been written.
 * Rejects if the server hangs up before that. The body is `bytes` spaces.
 */
export async function writeThenRead(url, path, bytes, { inChunks = false, headers = {} } = {}) {
  const { hostname, host, port } = new URL(url);
  const head = Object.entries({
    host,
    connection: 'close',
    'content-type': 'application/json',
    ...(inChunks ? { 'transfer-encoding': 'chunked' } : { 'content-length': bytes }),
    ...headers,
  }).map(([name, value]) => `${name}: ${value}\r\n`);
  const socket = connect(port, hostname).pause();
  // The write's callback receives the error too.
  socket.on('error', () => undefined);
  const write = promisify(socket.write.bind(socket));

  await write(`POST ${path} HTTP/1.1\r\n${head.join('')}\r\n`);
  if (inChunks) await write(`${bytes.toString(16)}\r\n`);
  await write(Buffer.alloc(bytes, ' '));
  if (inChunks) await write('\r\n0\r\n\r\n');
  const answer = await text(socket);
  return JSON.parse(answer.slice(answer.indexOf('\r\n\r\n')));
}
