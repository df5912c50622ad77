import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Answer } from '#api';
import { firstOutcome, required, type Outcome } from '#domain';
import { openTranscript, type ReadableFile } from '#formats';
import { ConfiguredHandler, SessionCommand } from '../engine/bus.js';
import { written } from '../engine/positions.js';
import { ImportRun } from './import-run.js';
import type { ImportQuery } from './transcripts.dto.js';

type Imported = Answer<'Imported'>;

export class ImportTranscript extends SessionCommand<
  { file: ReadableFile; options: ImportQuery },
  Imported
> {}

@CommandHandler(ImportTranscript)
export class ImportTranscriptHandler
  extends ConfiguredHandler
  implements ICommandHandler<ImportTranscript>
{
  private readonly queues = new Map<string, LimitFunction>();

  /** Two imports into one session, such as a long one and its retry, would keep overtaking each other. */
  async execute(command: ImportTranscript): Promise<Imported> {
    const queue = this.queues.get(command.key) ?? pLimit(1);
    this.queues.set(command.key, queue);
    return queue(async () => {
      try {
        return await this.import(command);
      } finally {
        if (queue.pendingCount === 0) this.queues.delete(command.key);
      }
    });
  }

  private async import({ key, caller, input }: ImportTranscript): Promise<Imported> {
    const session = await this.sessions.peek(key);
    const first = caller.request && firstOutcome(session, caller.request);
    if (first) return this.storedAnswer(key, first);

    const { format, run: chosen } = input.options;
    const preferredFormat = session.details?.format;
    const file = await openTranscript(input.file, { format, run: chosen, preferredFormat });
    const run = new ImportRun(
      this.sessions,
      this.settings.instance,
      key,
      caller,
      file,
      input.options,
    );
    const outcome = await run.finish();
    // Without a key, an import that adds nothing stores nothing.
    const isStored = required(outcome.imported, 'import').report.revision <= outcome.last.revision;
    if (isStored) return this.storedAnswer(key, outcome);
    return { ...written(outcome), format: file.format, report: run.report.toJSON() };
  }

  private async storedAnswer(key: string, outcome: Outcome): Promise<Imported> {
    const { format, report } = required(outcome.imported, 'import');
    const [text = ''] = await this.sessions.texts(await this.sessions.load(key), [report]);
    return { ...written(outcome), format, report: JSON.parse(text) as Imported['report'] };
  }
}
