import type { Answer } from '#api';
import { Session } from './session.js';
import { Transport, type ClientOptions } from './transport.js';
import type { Paging } from './types.js';

export class Anabranch {
  private readonly transport: Transport;

  constructor(options: ClientOptions = {}) {
    this.transport = new Transport(options);
  }

  /** Sends nothing. The session is created by its first write. */
  session(key: string): Session {
    return new Session(this.transport, key);
  }

  sessions(
    query: Paging & { prefix?: string; label?: string } = {},
  ): Promise<Answer<'SessionPage'>> {
    return this.transport.json({ method: 'GET', path: ['sessions'], query });
  }
}
