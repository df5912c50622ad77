import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer, MergeDto } from '#contract';
import {
  CALLER,
  Problem,
  requestMerge,
  underPolicy,
  type MergeRequest,
  type Session,
} from '#domain';
import { SessionWriter } from '#session-store';
import { SessionCommand } from '../../platform/cqrs/bus.js';
import { JobPresenter } from '../jobs/job-presenter.js';
import { newSummary, textBody } from '../summaries/stored-summary.js';

export class Merge extends SessionCommand<MergeDto, Answer<'Job'>> {}

@CommandHandler(Merge)
export class MergeHandler implements ICommandHandler<Merge> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly presenter: JobPresenter,
  ) {}

  execute({ input }: Merge): Promise<Answer<'Job'>> {
    const { request } = input;
    const instructions =
      request.instructions === undefined ? undefined : textBody(request.instructions);
    const decision = underPolicy(request, (change) => {
      const { summary, prose } = ownSummary(request, change.session);
      return requestMerge(change, { ...request, instructions, summary, prose });
    });
    return this.writer.execute(input, decision, (result) => this.presenter.after(result));
  }
}

/** Returns the caller's text as `summary`, to merge at once, or as `prose`, to which a worker first appends extracted facts. */
function ownSummary(
  { summary: text, addLedger = false, checkSummary = false, branch }: MergeDto,
  session: Session,
): Pick<MergeRequest, 'summary' | 'prose'> {
  const getsLedger = addLedger || checkSummary;
  if (text === undefined) {
    if (!getsLedger) return {};
    throw new Problem(
      'invalid_request',
      '"addLedger" and "checkSummary" are for your own "summary". Give one, or leave them out.',
    );
  }
  return getsLedger
    ? { prose: { text: textBody(text), check: checkSummary } }
    : { summary: newSummary({ summarizer: CALLER, text }, 'merge', session, branch) };
}
