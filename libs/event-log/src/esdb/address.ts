// Parses an EventStoreDB URL. The driver's own parser is not used, because its errors print the password.

import { accessSync, constants } from 'node:fs';

export interface EsdbAddress {
  readonly scheme: 'esdb' | 'esdb+discover';
  /** One or more `host:port` pairs, separated by commas. */
  readonly hosts: string;
  readonly credentials: { readonly username: string; readonly password: string } | undefined;
  /** The URL's options, under the driver's names for them. The values are still percent-encoded. */
  readonly options: Readonly<Record<string, string>>;
  /** How long to wait for an answer before treating the server as dead. */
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

/** Parses an EventStoreDB URL. An error's message completes the sentence "The URL …", and never quotes the URL. */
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
