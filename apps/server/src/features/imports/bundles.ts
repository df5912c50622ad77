import {
  CommandHandler,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type { Answer } from '#contract';
import {
  branchNamed,
  cancelImported,
  positionOf,
  Problem,
  revisionOf,
  type Session,
} from '#domain';
import { linesIn, type ReadableFile } from '#formats';
import { isBundle } from '#session-store';
import { SessionCommand, SessionHandler, SessionQuery } from '../../platform/cqrs/bus.js';
import { unanswered } from '../../platform/storage/unanswered.js';
import type { ExportedFile } from '../exports/export.query.js';
import { ImportReport } from './import-report.js';
import { withTightHeap } from './tight-heap.js';
import { BUNDLE, type ExportQuery, type ImportQuery } from './transcripts.dto.js';

export class ExportBundle extends SessionQuery<ExportQuery, ExportedFile> {}
export class ImportBundle extends SessionCommand<
  { file: ReadableFile; options: ImportQuery },
  Answer<'Imported'>
> {}

export async function holdsBundle(file: ReadableFile, { format }: ImportQuery): Promise<boolean> {
  if (format !== undefined) return format === BUNDLE;
  for await (const start of file.chunks()) return isBundle(start);
  return false;
}

function refuseAnyOf(fields: Readonly<Record<string, unknown>>): void {
  const given = Object.keys(fields).find((name) => fields[name] !== undefined);
  if (given === undefined) return;
  throw new Problem(
    'invalid_request',
    `A bundle is a whole session, so "${given}" does not apply. Leave it out.`,
  );
}

@QueryHandler(ExportBundle)
export class ExportBundleHandler extends SessionHandler implements IQueryHandler<ExportBundle> {
  async execute({ reach, input: { ref, branch, as, full } }: ExportBundle): Promise<ExportedFile> {
    refuseAnyOf({ ref, branch, as, full: full || undefined });
    return { type: 'application/x-ndjson', pieces: await this.sessions.bundle(reach.key) };
  }
}

@CommandHandler(ImportBundle)
export class ImportBundleHandler extends SessionHandler implements ICommandHandler<ImportBundle> {
  async execute({
    key,
    caller,
    input: { file, options },
  }: ImportBundle): Promise<Answer<'Imported'>> {
    const { branch, ifVersion, ifEpoch, run, effects } = options;
    refuseAnyOf({ branch, ifVersion, ifEpoch, run });
    const closing =
      effects === 'cancel'
        ? { caller: { actor: caller.actor }, decision: cancelImported }
        : undefined;
    const {
      messages,
      addedMessages,
      revision: last,
      ...bundle
    } = await withTightHeap(file.size, () =>
      this.sessions.importBundle({ key, lines: () => linesIn(file.chunks()), closing }),
    );
    let session: Session;
    try {
      // The key may have held the bundle already.
      if (closing) await this.sessions.execute(key, closing.caller, closing.decision(last));
      session = await this.sessions.load(key);
    } catch (error) {
      throw unanswered(error);
    }
    const unclaimedEffects = session.branches
      .valueSeq()
      .flatMap((one) => one.effects.unclaimed)
      .toArray();
    return {
      revision: revisionOf(session),
      ...positionOf(branchNamed(session)),
      format: BUNDLE,
      report: { ...new ImportReport([]).toJSON(), messages, added: addedMessages },
      bundle: { ...bundle, unclaimedEffects },
    };
  }
}
