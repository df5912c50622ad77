import type { Call } from './request.js';
import type { Transport } from './transport.js';
import type { FollowOptions, LogEvent } from './types.js';

/** Yields the events at a path, and resumes each new connection after the last event that it has yielded. */
export async function* followEvents(
  transport: Transport,
  path: Call['path'],
  { signal, after, afterHash, ...filter }: FollowOptions,
): AsyncGenerator<LogEvent, void> {
  const next = (): Call => ({ method: 'GET', path, query: { ...filter, after }, afterHash });
  const onOpen = (headers?: Headers): void => {
    afterHash = headers?.get('anabranch-after-hash') ?? afterHash;
  };
  for await (const data of transport.follow(next, onOpen, signal)) {
    const event = data as LogEvent;
    [after, afterHash] = [event.revision, event.hash];
    yield event;
  }
}
