import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { startProxy } from '../../support/servers/network.js';

const BEFORE_SCRIPT = /(?=\*\d+\r\n\$\d+\r\neval)/i;

/** Stands before Redis, and keeps the scripts that pass, to deliver any of them again. */
export async function startRepeatingProxy(url) {
  const heard = new Map();
  const proxy = await startProxy(url, (bytes, link) =>
    heard.set(link, (heard.get(link) ?? '') + bytes.toString('latin1')),
  );
  const { hostname, port } = new URL(url);
  return {
    ...proxy,
    timesHeard: (words) => [...heard.values()].join().split(words).length - 1,
    scriptsWith: (words) =>
      [...heard.values()]
        .flatMap((sent) => sent.split(BEFORE_SCRIPT).slice(1))
        .filter((script) => script.includes(words)),
    /** Gives Redis's answer. */
    deliver: (script) => text(connect(Number(port), hostname).end(script, 'latin1')),
  };
}
