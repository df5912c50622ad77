import type { IncomingHttpHeaders } from 'node:http';
import { isIP, isIPv4 } from 'node:net';
import { Problem } from '#domain';

export function isLoopbackName(name: string): boolean {
  return ['localhost', '::1'].includes(name) || (isIPv4(name) && name.startsWith('127.'));
}

interface HostSettings {
  readonly host: string;
  readonly allowedHosts: readonly string[];
  readonly tokens?: object;
}

/**
 * Stops web pages from making a browser call this server. A direct call is refused by its `Origin`, and DNS
 * rebinding by its `Host`. An IP address cannot be rebound and health probes use one, so it is allowed. With
 * tokens, any host name is allowed by default, since the page has no token.
 */
export function refusalOfForeignCaller(
  headers: IncomingHttpHeaders,
  settings: HostSettings,
): Problem | undefined {
  const host = headers.host?.toLowerCase() ?? '';
  const name = host.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1');
  const isOwnAddress = !isLoopbackName(settings.host) && isIP(name) !== 0;
  const isAllowed =
    settings.allowedHosts.length > 0 ? settings.allowedHosts.includes(name) : settings.tokens;
  if (!isLoopbackName(name) && !isOwnAddress && !isAllowed) {
    return new Problem(
      'forbidden',
      'This server does not answer to that Host. Call it as localhost, or add the name to ANABRANCH_ALLOWED_HOSTS.',
    );
  }
  const origin = headers.origin?.toLowerCase();
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    return new Problem('forbidden', 'This server takes no requests from pages of another Origin.');
  }
  return undefined;
}
