// The driver's own parser prints the whole string, password included, when it dislikes an option.

import { accessSync, constants } from 'node:fs';

export interface EsdbAddress {
  readonly scheme: 'esdb' | 'esdb+discover';
  /** `host:port`, with commas between them. */
  readonly hosts: string;
  readonly credentials: { readonly username: string; readonly password: string } | undefined;
  /** Percent-encoded, by the names that the driver has for them. */
  readonly options: Readonly<Record<string, string>>;
  /** How long a server may stay silent before it is taken for dead. */
  readonly timeoutMs: number;
}

const URL_PARTS =
  /^(?:esdb|kurrentdb)(?<discover>\+discover)?:\/\/(?:(?<user>[^:@]+):(?<password>.+)@)?(?<hosts>[^@/?]+)\/?(?:\?(?<query>.*))?$/;
const HOST = /^[\w.-]+(:\d{1,5})?$/;

const isNumber = (value: string): boolean => /^[1-9]\d{0,8}$/.test(value);

function isReadable(path: string): boolean {
  try {
    accessSync(decodeURIComponent(path), constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

type Rule = readonly [name: string, expected: string, accepts: (value: string) => boolean];

const RULES: readonly Rule[] = [
  ['tls', 'true or false', (value) => value === 'true' || value === 'false'],
  ['tlsVerifyCert', 'true: give your own authority as tlsCAFile', (value) => value === 'true'],
  ['tlsCAFile', 'a readable file', isReadable],
  ['userCertFile', 'a readable file', isReadable],
  ['userKeyFile', 'a readable file', isReadable],
  ['nodePreference', 'leader, where every call goes', (value) => value === 'leader'],
  ['connectionName', 'a plain name', (value) => /^[\w.-]+$/.test(value)],
  ['defaultDeadline', 'a number of milliseconds', isNumber],
  ['gossipTimeout', 'a number of seconds', isNumber],
  ['discoveryInterval', 'a number of milliseconds', isNumber],
  ['maxDiscoverAttempts', 'a number', isNumber],
  ['keepAliveInterval', 'a number of milliseconds', isNumber],
  ['keepAliveTimeout', 'a number of milliseconds', isNumber],
];

function readOption(pair: string): [string, string] {
  const [given = '', value = ''] = pair.split('=');
  const rule = RULES.find(([name]) => name.toLowerCase() === given.toLowerCase());
  if (!rule) throw new Error(`takes only the options ${RULES.map(([name]) => name).join(', ')}`);
  const [name, expected, accepts] = rule;
  if (accepts(value)) return [name, value];
  throw new Error(`has a wrong ${name}. It must be ${expected}`);
}

/** An error's message completes "The URL …", and quotes nothing of it. */
export function parseEsdbUrl(url: string): EsdbAddress {
  const { discover, user, password, hosts, query } = URL_PARTS.exec(url.trim())?.groups ?? {};
  if (!hosts?.split(',').every((host) => HOST.test(host))) {
    throw new Error('must be like esdb://user:password@node1:2113,node2:2113?tls=true');
  }
  const options = Object.fromEntries(query?.split('&').filter(Boolean).map(readOption) ?? []);
  if ('userCertFile' in options !== 'userKeyFile' in options) {
    throw new Error('must have both userCertFile and userKeyFile, or neither');
  }
  try {
    return {
      scheme: discover ? 'esdb+discover' : 'esdb',
      hosts,
      credentials:
        user && password
          ? { username: decodeURIComponent(user), password: decodeURIComponent(password) }
          : undefined,
      options,
      timeoutMs: Number(options.defaultDeadline ?? 3000),
    };
  } catch {
    throw new Error('must have its user name and password percent-encoded');
  }
}
