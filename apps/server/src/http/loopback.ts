import { isIPv4 } from 'node:net';
import type { IncomingHttpHeaders } from 'node:http';
import { Problem } from '#domain';

export function isLoopbackName(name: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(name) || (isIPv4(name) && name.startsWith('127.'));
}

/**
 * A web page can make a browser call this machine, directly (its `Origin` gives it away) or through
 * a name of its own that it points here (its `Host` does).
 */
export function refusalOfForeignCaller({
  host = '',
  origin,
}: IncomingHttpHeaders): Problem | undefined {
  if (!isLoopbackName(host.toLowerCase().replace(/:\d+$/, ''))) {
    return new Problem(
      'forbidden',
      'This server answers only to a loopback Host. Call it as localhost or 127.0.0.1.',
    );
  }
  if (origin !== undefined && origin.toLowerCase() !== `http://${host.toLowerCase()}`) {
    return new Problem('forbidden', 'This server takes no requests from pages of another Origin.');
  }
  return undefined;
}
