import { Anabranch, type ClientOptions } from '#client';

/** Where an adapter keeps its sessions. What is absent is taken from the command's variables. */
export interface Connection extends ClientOptions {
  /** In place of all the other options. */
  readonly client?: Anabranch;
}

/** An empty variable counts as not set. Some runtimes have no `process`. */
function variable(name: string): string | undefined {
  const value = typeof process === 'undefined' ? undefined : process.env[`ANABRANCH_${name}`];
  return value === '' ? undefined : value;
}

export function clientOf({
  client,
  url,
  token,
  actor,
  retries,
  timeoutMs,
  fetch,
}: Connection): Anabranch {
  return (
    client ??
    new Anabranch({
      url: url ?? variable('URL')?.split(','),
      token: token ?? variable('TOKEN'),
      actor: actor ?? variable('ACTOR'),
      retries,
      timeoutMs,
      fetch,
    })
  );
}
