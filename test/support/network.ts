import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Stands before one of the tests' own servers, to cut it off. Gives the server's URL through it. */
export async function startProxy(url, overhear = () => undefined) {
  const [address, host, port] = /([\w.-]+):(\d+)(?=[/?]|$)/.exec(url);
  const sockets = new Set();
  let mode = 'pass';
  let trap;

  const server = createServer((near) => {
    if (mode === 'cut') return near.destroy();
    const far = connect(Number(port), host);
    const link = { dead: mode === 'freeze' };
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(Object.assign(from, { link }));
      from.setNoDelay().on('error', () => undefined);
      from.on('close', () => sockets.delete(from) && to.destroy());
      from.on('data', (bytes) => {
        if (from === near) overhear(bytes);
        if (from === near && !link.dead && trap && bytes.includes(trap.text)) {
          [link.trap, trap] = [trap, undefined];
        }
        if (from === far && link.trap && !link.dead) link.trap.spring(near);
        if (from === far && (link.trap || mode === 'lose answers')) link.dead = true;
        if (!link.dead) to.write(bytes);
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
     * The next request that holds `text` arrives, but its answer does not: the proxy will `hang up`, or
     * `stall` that connection. Resolves when it has done so.
     */
    loseAnswerTo: (text, how = 'hang up') =>
      new Promise((resolve) => {
        const spring = (near) => {
          if (how === 'hang up') near.destroy();
          resolve();
        };
        trap = { text, spring };
      }),
  };
}
