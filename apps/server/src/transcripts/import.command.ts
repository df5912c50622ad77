import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import {
  branchNamed,
  importBranches,
  importTranscript,
  OutdatedComparison,
  required,
  storedMessages,
  withUpkeep,
  type Import,
  type Outcome,
  type Session,
} from '#domain';
import { readTranscriptFile, stateChanges, withRequestState, type TranscriptFile } from '#formats';
import { compact } from '#json';
import { EMPTY_STATE } from '#repository';
import { ConfiguredHandler, SessionCommand } from '../engine/bus.js';
import { written } from '../engine/positions.js';
import { newMessage, newState } from '../messages/new-messages.js';
import type { ImportQuery } from './transcripts.dto.js';

export class ImportTranscript extends SessionCommand<
  { bytes: Uint8Array; options: ImportQuery },
  Answer<'Imported'>
> {}

const COMPARISONS = 5;

@CommandHandler(ImportTranscript)
export class ImportTranscriptHandler
  extends ConfiguredHandler
  implements ICommandHandler<ImportTranscript>
{
  async execute({
    key,
    caller,
    input: { bytes, options },
  }: ImportTranscript): Promise<Answer<'Imported'>> {
    const preferredFormat = (await this.sessions.peek(key)).details?.format;
    const file = readTranscriptFile(bytes, {
      format: options.format,
      run: options.run,
      preferredFormat,
    });
    for (let tries = 1; ; tries++) {
      const difference = await this.place(await this.sessions.peek(key), file, options);
      try {
        const { outcome } = await this.sessions.execute(
          key,
          caller,
          withUpkeep(this.settings.instance, (change) => importTranscript(change, difference)),
        );
        return answerOf(outcome, file);
      } catch (error) {
        if (!(error instanceof OutdatedComparison) || tries === COMPARISONS) throw error;
      }
    }
  }

  private async place(
    session: Session,
    file: TranscriptFile,
    options: ImportQuery,
  ): Promise<Import> {
    const asked = await this.compare(session, file, options);
    if (asked.divergesAfter === undefined) return asked;
    for (const { name } of importBranches(session)) {
      const earlier = await this.compare(session, file, options, name);
      if (earlier.divergesAfter === undefined) return earlier;
    }
    return asked;
  }

  /** Finds how much of the file the branch holds already, so that importing again adds nothing twice. */
  private async compare(
    session: Session,
    file: TranscriptFile,
    options: ImportQuery,
    continues?: string,
  ): Promise<Import> {
    const { branch, ifVersion, ifEpoch } = options;
    const move = session.details && branchNamed(session, continues ?? branch).move;
    const stored = move ? storedMessages(move.head, {}) : [];
    const overlap = stored.slice(0, file.messages.length);
    const texts = await this.sessions.texts(
      session,
      overlap.map(({ message }) => message.body),
    );

    const mismatch = texts.findIndex(
      (text, at) => compact(text) !== compact(file.messages[at] ?? ''),
    );
    const parting = stored[mismatch]?.entry;
    const base = parting ? parting.parent : move?.head;
    const shared = parting ? required(base, 'parent').path.storedMessages : overlap.length;

    const before = base ? await this.sessions.stateAt(session, base) : EMPTY_STATE;
    const after = file.state === undefined ? before : withRequestState(before, file.state);
    const { format, field } = file;
    return {
      branch,
      ifVersion,
      ifEpoch,
      format,
      continues,
      comparedWith: move?.stamp.revision,
      divergesAfter: parting && base?.id,
      state:
        stateChanges(before, after).length > 0
          ? { ...newState('replace', after), imported: true }
          : undefined,
      messages: file.messages
        .slice(shared)
        .map((text, at) => newMessage(format, text, JSON.parse(text), `${field}[${shared + at}]`)),
    };
  }
}

function answerOf(outcome: Outcome, file: TranscriptFile): Answer<'Imported'> {
  const { format, entries } = required(outcome.appended, 'append');
  const report = {
    messages: file.messages.length,
    added: entries.length,
    forked: outcome.forked,
    stateChanged: outcome.changedState,
    ignoredFields: file.ignored,
  };
  return { ...written(outcome), format, report };
}
