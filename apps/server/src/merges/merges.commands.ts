import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { CALLER, requestMerge } from '#domain';
import { SessionCommand } from '../engine/bus.js';
import { JobRequestHandler } from '../jobs/job-request.handler.js';
import { newSummary } from '../jobs/summaries.js';
import type { MergeDto } from './merges.dto.js';

export class Merge extends SessionCommand<MergeDto, Answer<'Job'>> {}

@CommandHandler(Merge)
export class MergeHandler extends JobRequestHandler implements ICommandHandler<Merge> {
  execute(command: Merge): Promise<Answer<'Job'>> {
    const { input } = command;
    const { summary: text, instructions, ...request } = input;
    return this.request(command, (change) =>
      requestMerge(change, {
        ...request,
        ...this.forSummarizer(instructions),
        summary:
          text === undefined
            ? undefined
            : newSummary({ summarizer: CALLER, text }, 'merge', change.session, input.branch),
      }),
    );
  }
}
