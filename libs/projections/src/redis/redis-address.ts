export interface RedisAddress {
  readonly isCluster: boolean;
  readonly nodes: readonly { readonly host: string; readonly port: number }[];
  readonly options: {
    readonly username?: string;
    readonly password?: string;
    readonly db?: number;
    readonly tls?: object;
  };
}

const URL_PARTS =
  /^redis(?<tls>s)?(?<cluster>\+cluster)?:\/\/(?:(?<user>[^:@]*):(?<password>.+)@)?(?<hosts>[^@/?]+)(?:\/(?<db>\d*))?$/;
const NODE = /^(?:\[(?<ipv6>[\da-f:]+)\]|(?<name>[\w.-]+))(?::(?<port>\d{1,5}))?$/i;

/** Parses a Redis URL. Error messages continue the words "The URL", and never quote it, as it may hold a password. */
export function parseRedisUrl(url: string): RedisAddress {
  const malformed = new Error(
    'must be like redis://user:password@host:6379/0 (rediss:// for TLS) or redis+cluster://host1:6379,host2:6379',
  );
  const { tls, cluster, user, password, hosts, db } = URL_PARTS.exec(url.trim())?.groups ?? {};
  const nodes = (hosts ?? '').split(',').map((node) => {
    const { ipv6, name, port = '6379' } = NODE.exec(node)?.groups ?? {};
    const host = ipv6 ?? name;
    if (host === undefined || Number(port) > 65_535) throw malformed;
    return { host, port: Number(port) };
  });
  if (cluster ? Number(db ?? 0) !== 0 : nodes.length > 1) throw malformed;
  try {
    const options = {
      username: user ? decodeURIComponent(user) : undefined,
      password: password && decodeURIComponent(password),
      db: Number(db ?? 0),
      tls: tls ? {} : undefined,
    };
    return { isCluster: cluster !== undefined, nodes, options };
  } catch {
    throw new Error('must have its user name and password percent-encoded');
  }
}
