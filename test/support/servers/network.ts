import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

let nextPort = randomInt(11_000, 31_000);

/** Below those that the system hands out, so that no `listen(0)` takes it while its server is down. */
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
 * Stands before one of the tests' own servers, to cut it off. Gives the server's URL through it.
 * `overhear` is told what is sent to the server, and on which connection.
 */
export async function startProxy(url, overhear = () => undefined) {
  const [address, host, port] = /([\w.-]+):(\d+)(?=[/?]|$)/.exec(url);
  const sockets = new Set();
  let mode = 'pass';
  let trap;

  const server = createServer((near) => {
    if (mode === 'cut') return near.destroy();
    const far = connect(Number(port), host);
    const link = { dead: mode === 'freeze' };
    // A caller that gives up before its answer has come has lost it too.
    near.on('close', () => link.trap?.sprung());
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(Object.assign(from, { link }));
      from.setNoDelay().on('error', () => undefined);
      from.on('close', () => sockets.delete(from) && to.destroy());
      from.on('data', (bytes) => {
        if (from === far && mode === 'lose answers') link.dead = true;
        if (link.dead) return;
        if (from === near) {
          overhear(bytes, link);
          if (trap && bytes.includes(trap.text)) [link.trap, trap] = [trap, undefined];
        } else if (link.trap && (link.trap.afterBytes -= bytes.length) < 0) {
          link.dead = true;
          to.write(bytes.subarray(0, link.trap.afterBytes));
          if (link.trap.how === 'hang up') to.end();
          return link.trap.sprung();
        }
        to.write(bytes);
      });
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  return {
    url: url.replace(address, `127.0.0.1:${server.address().port}`),
    /** `pass`, `cut`, `freeze` or `lose answers`. A connection that has gone silent stays so. */
    set(next) {
      mode = next;
      for (const socket of sockets) {
        if (mode === 'cut') socket.destroy();
        if (mode === 'freeze') socket.link.dead = true;
      }
    },
    /**
     * The next request that holds `text` arrives, but its answer stops after so many bytes: the proxy
     * will `hang up`, or `stall` that connection. Resolves when it has done so.
     */
    loseAnswerTo: (text, how = 'hang up', afterBytes = 0) =>
      new Promise((sprung) => (trap = { text, how, afterBytes, sprung })),
  };
}
