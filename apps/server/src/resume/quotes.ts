import { Injectable } from '@nestjs/common';
import type { Entry, Session } from '#domain';
import { summarize, type Summary } from '#summarizer';
import { DIGEST_TOKENS } from '../jobs/job-writer.js';
import { MaterialReader } from '../jobs/material.js';

/** What stands in for a digest or notes. A read never calls a model: it would be slow, and paid for each time. */
@Injectable()
export class Quotes {
  /** Each takes a whole context to make, and goes when its session is written to or let go of. */
  private readonly made = new WeakMap<Session, Map<string, Summary>>();

  constructor(private readonly reader: MaterialReader) {}

  async of(
    session: Session,
    purpose: 'digest' | 'notes',
    branch: string,
    entry: Entry,
  ): Promise<Summary> {
    const made = this.made.get(session) ?? new Map<string, Summary>();
    this.made.set(session, made);
    const name = `${purpose} ${branch} ${entry.id}`;
    const known = made.get(name);
    if (known) return known;

    const material = await (purpose === 'digest'
      ? this.reader.ofDigest(session, branch, entry)
      : this.reader.ofContext(session, branch, entry));
    const request = { ...material, purpose, maxTokens: DIGEST_TOKENS };
    const summary = await summarize(undefined, request, {
      signal: new AbortController().signal,
    });
    made.set(name, summary);
    return summary;
  }
}
