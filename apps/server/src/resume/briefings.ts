import { Injectable } from '@nestjs/common';
import type { Answer } from '#api';
import {
  branchNamed,
  commonAncestor,
  entryWithId,
  listOpenCalls,
  type Checkpoint,
  type Entry,
  type Session,
} from '#domain';
import { briefingMarkdown } from '#formats';
import { SessionRepository } from '#repository';
import { ExtractiveSummarizer, notesOf, summarize, type Purpose, type Summary } from '#summarizer';
import { checkpointView } from '../checkpoints/checkpoints.views.js';
import { LoadedBodies } from '../engine/bodies.js';
import { DIGEST_TOKENS } from '../jobs/job-writer.js';
import { MaterialReader, type Material } from '../jobs/material.js';

type Briefing = Answer<'Briefing'>;

/** As the request that saved them was checked. */
type Notes = Partial<
  Pick<Briefing, 'task' | 'progress' | 'blockers' | 'decisions' | 'nextAction'>
> & {
  readonly context?: unknown;
  readonly files?: readonly { readonly path: string; readonly hash?: unknown }[] | null;
};

/** A read never calls a model: it would be slow, and paid for each time. */
export function quoteFrom(material: Material, purpose: Purpose): Promise<Summary> {
  const request = { ...material, purpose, maxTokens: DIGEST_TOKENS };
  return summarize(new ExtractiveSummarizer(), request, { signal: new AbortController().signal });
}

@Injectable()
export class Briefings {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly reader: MaterialReader,
  ) {}

  async of(session: Session, checkpoint: Checkpoint): Promise<Briefing> {
    const entry = entryWithId(session, checkpoint.entry);
    const bodies = await LoadedBodies.of(this.sessions, session, [checkpoint.notes]);
    const notes = checkpoint.notes
      ? (bodies.parsed(checkpoint.notes) as Notes)
      : await this.quoted(session, checkpoint, entry);
    const { head } = branchNamed(session, checkpoint.branch).move;
    const briefing = {
      session: session.key,
      ...checkpointView(checkpoint, bodies.exact(checkpoint.notes)),
      task: notes.task ?? null,
      progress: notes.progress ?? null,
      blockers: notes.blockers ?? null,
      decisions: notes.decisions ?? null,
      nextAction: notes.nextAction ?? null,
      files: (notes.files ?? []).map(({ path, hash }) => ({
        path,
        hash: typeof hash === 'string' ? hash : null,
      })),
      quoted: !checkpoint.notes,
      openToolCalls: listOpenCalls(entry.path.openCalls),
      entriesSince: head.depth - commonAncestor(head, entry).depth,
    };
    return { ...briefing, text: briefingMarkdown({ ...briefing, context: notes.context }) };
  }

  private async quoted(session: Session, { branch }: Checkpoint, entry: Entry): Promise<Notes> {
    if (entry.path.lastSpeaker === undefined) return {};
    return notesOf(await quoteFrom(await this.reader.ofContext(session, branch, entry), 'notes'));
  }
}
