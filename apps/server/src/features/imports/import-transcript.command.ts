import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Answer, ImportQuery } from '#contract';
import { eventsOfType, findReceipt, locateBodies, required, sessionNotFound } from '#domain';
import { openTranscript, type ReadableFile } from '#formats';
import {
  BodyReader,
  SessionLoader,
  SessionWriter,
  unanswered,
  type Executed,
} from '#session-store';
import { SessionCommand } from '../../platform/cqrs/bus.js';
import { anyRewindIn, written } from '../common/positions.js';
import type { ImportReport } from './import-report.js';
import { ImportRun } from './import-run.js';
import { withTightHeap } from './tight-heap.js';

export class ImportTranscript extends SessionCommand<
  ImportQuery & { file: ReadableFile },
  Answer<'Imported'>
> {}

@CommandHandler(ImportTranscript)
export class ImportTranscriptHandler implements ICommandHandler<ImportTranscript> {
  private readonly queues = new Map<string, LimitFunction>();

  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
    private readonly writer: SessionWriter,
  ) {}

  /** Imports into one session run one at a time. Otherwise a long import and its retry would keep conflicting. */
  async execute({ input }: ImportTranscript): Promise<Answer<'Imported'>> {
    const queue = this.queues.get(input.key) ?? pLimit(1);
    this.queues.set(input.key, queue);
    return queue(async () => {
      try {
        return await this.import(input);
      } finally {
        if (queue.pendingCount === 0) this.queues.delete(input.key);
      }
    });
  }

  private async import(input: ImportTranscript['input']): Promise<Answer<'Imported'>> {
    const { loader, bodies, writer } = this;
    const session = await loader.peek(input.key);
    if (findReceipt(session, input.caller)) {
      // The writer answers a retry without running the decision, unless the session has just been deleted.
      const refuse = (): never => {
        throw sessionNotFound(input.key);
      };
      return writer.execute(input, refuse, (result) => this.answerOf(result));
    }
    const { file, format, run: chosen } = input.request;
    const preferredFormat = session.details?.format;
    const transcript = await openTranscript(file, { format, run: chosen, preferredFormat });
    const run = new ImportRun({ loader, bodies, writer }, input, transcript);
    const result = await withTightHeap(file.size, () => run.finish());
    return this.answerOf(result, run.report).catch((error: unknown) => {
      throw unanswered(error);
    });
  }

  /** The stored report is used where there is one, so that every retry gets the same answer. */
  private async answerOf(result: Executed, unstored?: ImportReport): Promise<Answer<'Imported'>> {
    const event = required(eventsOfType(result, 'TranscriptImported')[0], 'import');
    const report = result.isStored
      ? await this.bodies.value(result.session, locateBodies(event)(event.data.report))
      : unstored?.toJSON();
    const { format } = event.data;
    return {
      ...written(result),
      ...anyRewindIn(result),
      format,
      report: report as Answer<'Imported'>['report'],
    };
  }
}
