import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer, CompactionDto } from '#contract';
import {
  CALLER,
  Problem,
  requestCompaction,
  underPolicy,
  type CompactionRequest,
  type Session,
} from '#domain';
import { SessionWriter } from '#session-store';
import { elementTexts, SessionCommand } from '../../platform/cqrs/bus.js';
import { newMessage } from '../common/new-messages.js';
import { JobPresenter } from '../jobs/job-presenter.js';
import { formatOfBranch, newSummary, textBody } from '../summaries/stored-summary.js';

export class Compact extends SessionCommand<CompactionDto, Answer<'Job'>> {}

@CommandHandler(Compact)
export class CompactHandler implements ICommandHandler<Compact> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly presenter: JobPresenter,
  ) {}

  async execute({ input }: Compact): Promise<Answer<'Job'>> {
    const { request } = input;
    checkAlternatives(request);
    const instructions =
      request.instructions === undefined ? undefined : textBody(request.instructions);
    const decision = underPolicy(request, (change) =>
      requestCompaction(change, {
        ...request,
        instructions,
        given: suppliedContent(input, change.session),
      }),
    );
    return this.writer.execute(input, decision, (result) => this.presenter.after(result));
  }
}

const ALTERNATIVES = [
  ['keepTokens', 'keepFrom'],
  ['summary', 'messages', 'instructions'],
] as const;

function checkAlternatives(request: CompactionDto): void {
  for (const fields of ALTERNATIVES) {
    const given = fields.filter((field) => request[field] !== undefined);
    if (given.length > 1)
      throw new Problem('invalid_request', `Give only one of "${given.join('" and "')}".`);
  }
}

/** Returns the summary or the replacement messages that the caller supplied, if any. */
function suppliedContent(input: Compact['input'], session: Session): CompactionRequest['given'] {
  const { summary: text, messages, branch } = input.request;
  if (text !== undefined)
    return newSummary({ summarizer: CALLER, text }, 'compaction', session, branch);
  if (!messages) return undefined;
  const format = input.request.format ?? formatOfBranch(session, branch);
  const replacement = elementTexts(input, 'messages').map((json, at) =>
    newMessage(format, json, messages[at], `messages[${at}]`),
  );
  return { format, replacement };
}
