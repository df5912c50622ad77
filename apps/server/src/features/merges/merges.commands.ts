import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { CALLER, Problem, requestMerge, type MergeRequest, type Session } from '#domain';
import { bodyOf } from '#session-store';
import { SessionCommand } from '../../platform/cqrs/bus.js';
import { JobRequestHandler } from '../jobs/job-request.handler.js';
import { newSummary } from '../summaries/stored-summary.js';
import type { MergeDto } from './merges.dto.js';

export class Merge extends SessionCommand<MergeDto, Answer<'Job'>> {}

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
    ? { prose: { text: bodyOf(JSON.stringify(text)), check: checkSummary } }
    : { summary: newSummary({ summarizer: CALLER, text }, 'merge', session, branch) };
}

@CommandHandler(Merge)
export class MergeHandler extends JobRequestHandler implements ICommandHandler<Merge> {
  execute(command: Merge): Promise<Answer<'Job'>> {
    const { instructions, ...input } = command.input;
    return this.request(command, (change) => {
      const { summary, prose } = ownSummary(input, change.session);
      return requestMerge(change, {
        ...input,
        ...this.forSummarizer(instructions),
        summary,
        prose,
      });
    });
  }
}
