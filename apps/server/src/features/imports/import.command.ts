import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Answer } from '#contract';
import { firstOutcome, required, type Outcome } from '#domain';
import { openTranscript, type ReadableFile, type Transcript } from '#formats';
import { ConfiguredHandler, SessionCommand } from '../../platform/cqrs/bus.js';
import { anyRewindIn, written } from '../branches/positions.js';
import { ImportReport } from './import-report.js';
import { ImportRun } from './import-run.js';
import { withTightHeap } from './tight-heap.js';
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
    const { options } = input;
    const session = await this.sessions.peek(key);
    const first = caller.request && firstOutcome(session, caller.request);
    if (first?.imported) return this.storedAnswer(key, first);

    const preferredFormat = session.details?.format;
    const { format, run: chosen } = options;
    const file = await openTranscript(input.file, { format, run: chosen, preferredFormat });
    if (first) return answerWithoutReport(first, file);

    const run = new ImportRun(this.sessions, this.settings.instance, key, caller, file, options);
    const outcome = await withTightHeap(input.file.size, () => run.finish());
    // Without a key, an import that adds nothing stores nothing.
    const isStored = required(outcome.imported, 'import').report.revision <= outcome.last.revision;
    if (isStored) return this.storedAnswer(key, outcome);
    return { ...written(outcome), format: file.format, report: run.report.toJSON() };
  }

  private async storedAnswer(key: string, outcome: Outcome): Promise<Imported> {
    const { format, report } = required(outcome.imported, 'import');
    const [text = ''] = await this.sessions.texts(await this.sessions.load(key), [report]);
    return {
      ...written(outcome),
      ...anyRewindIn(outcome),
      format,
      report: JSON.parse(text) as Imported['report'],
    };
  }
}

/** For the retry of an import that a log holds without a `TranscriptImported`. */
async function answerWithoutReport(outcome: Outcome, file: Transcript): Promise<Imported> {
  const { format, entries } = required(outcome.appended, 'append');
  const report = new ImportReport(file.ignored);
  for await (const { line } of file.records()) report.messages = line + 1;
  report.added = entries.length;
  report.forked = outcome.forked;
  report.stateChanged = outcome.changedState;
  return { ...written(outcome), format, report: report.toJSON() };
}
