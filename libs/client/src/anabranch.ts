import type { Answer } from '#contract';
import { Session } from './handles.js';
import { Transport, type ClientOptions } from './transport.js';
import type {
  LogEvent,
  LogFilter,
  Page,
  Paging,
  Projections,
  Resume,
  ResumeOptions,
} from './types.js';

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
    query: Paging & {
      prefix?: string;
      label?: string;
      search?: string;
      order?: 'key' | 'recent';
    } = {},
  ): Promise<Answer<'SessionPage'>> {
    return this.transport.json({ method: 'GET', path: ['sessions'], query });
  }

  checkpoints(
    query: Paging & { prefix?: string; label?: string } = {},
  ): Promise<Answer<'SessionCheckpointPage'>> {
    return this.transport.json({ method: 'GET', path: ['checkpoints'], query });
  }

  /** For an agent that restarts: its recent sessions whole, and older ones as digests. */
  resume(query: ResumeOptions = {}): Promise<Resume> {
    return this.transport.json({ method: 'GET', path: ['resume'], query });
  }

  audit(query: LogFilter & { prefix?: string } = {}): Promise<Page<LogEvent>> {
    return this.transport.json({ method: 'GET', path: ['audit'], query });
  }

  projections(query: { wait?: number } = {}): Promise<Projections> {
    const waitMs = (query.wait ?? 0) * 1000;
    return this.transport.json({ method: 'GET', path: ['projections'], query, waitMs });
  }

  rebuildProjections(): Promise<Projections> {
    return this.transport.json({ method: 'POST', path: ['projections', 'rebuild'] });
  }
}
