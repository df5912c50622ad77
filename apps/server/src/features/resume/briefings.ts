import { Injectable } from '@nestjs/common';
import type { Answer } from '#contract';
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
import { BodyReader } from '#session-store';
import { notesOf } from '#summarizer';
import { checkpointView } from '../checkpoints/checkpoints.views.js';
import { ExtractiveSummaries } from './extractive-summaries.js';

type Briefing = Answer<'Briefing'>;

/** A checkpoint's notes. Their shape was validated when they were saved. */
type Notes = Partial<
  Pick<Briefing, 'task' | 'progress' | 'blockers' | 'decisions' | 'nextAction'>
> & {
  readonly context?: unknown;
  readonly files?: readonly { readonly path: string; readonly hash?: unknown }[] | null;
};

@Injectable()
export class Briefings {
  constructor(
    private readonly bodies: BodyReader,
    private readonly extractive: ExtractiveSummaries,
  ) {}

  async of(
    session: Session,
    checkpoint: Checkpoint,
    unmergedWork: string | null,
  ): Promise<Briefing> {
    const entry = entryWithId(session, checkpoint.entry);
    const bodies = await this.bodies.load(session, [checkpoint.notes]);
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
      unmergedWork,
    };
    return { ...briefing, text: briefingMarkdown({ ...briefing, context: notes.context }) };
  }

  private async quoted(session: Session, { branch }: Checkpoint, entry: Entry): Promise<Notes> {
    if (entry.path.lastSpeaker === undefined) return {};
    return notesOf(await this.extractive.of(session, 'notes', branch, entry));
  }
}
