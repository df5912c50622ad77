import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

let nextPort = randomInt(11_000, 31_000);

/** Returns a free port below the ephemeral range, so that no `listen(0)` takes it while its server is down. */
export async function freePort() {
  const port = nextPort++;
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (error.code !== 'EADDRINUSE') throw error;
    return freePort();
  }
  await once(server.close(), 'close');
  return port;
}

/**
 * Starts a TCP proxy in front of one of the tests' own servers, to cause network faults. Its `url` leads to
 * the server through the proxy. `onSent` is called with the bytes sent to the server, and their connection.
 */
export async function startProxy(url, onSent = () => undefined) {
  const [address, host, port] = /([\w.-]+):(\d+)(?=[/?]|$)/.exec(url);
  const sockets = new Set();
  let mode = 'pass';
  let trap;

  const server = createServer((caller) => {
    if (mode === 'cut') return caller.destroy();
    const upstream = connect(Number(port), host);
    const link = { dead: mode === 'freeze' };
    // The answer also counts as lost if the caller hangs up before it arrives.
    caller.on('close', () => link.trap?.onLost());
    for (const [from, to] of [
      [caller, upstream],
      [upstream, caller],
    ]) {
      sockets.add(Object.assign(from, { link }));
      from.setNoDelay().on('error', () => undefined);
      from.on('close', () => sockets.delete(from) && to.destroy());
      from.on('data', (bytes) => {
        if (from === upstream && mode === 'lose answers') link.dead = true;
        if (link.dead) return;
        if (from === caller) {
          onSent(bytes, link);
          if (trap && bytes.includes(trap.text)) [link.trap, trap] = [trap, undefined];
        } else if (link.trap && (link.trap.afterBytes -= bytes.length) < 0) {
          link.dead = true;
          to.write(bytes.subarray(0, link.trap.afterBytes));
          if (link.trap.how === 'hang up') to.end();
          return link.trap.onLost();
        }
        to.write(bytes);
      });
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  return {
    url: url.replace(address, `127.0.0.1:${server.address().port}`),
    /** Sets the mode: `pass`, `cut`, `freeze` or `lose answers`. A connection that has gone silent never recovers. */
    set(next) {
      mode = next;
      for (const socket of sockets) {
        if (mode === 'cut') socket.destroy();
        if (mode === 'freeze') socket.link.dead = true;
      }
    },
    /**
     * Delivers the next request that contains `text`, and only `afterBytes` of its answer. The proxy will then
     * `hang up` or `stall` that connection. Resolves when it has done so.
     */
    loseAnswerTo: (text, how = 'hang up', afterBytes = 0) =>
      new Promise((onLost) => (trap = { text, how, afterBytes, onLost })),
  };
}
