import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { CALLER, Problem, requestCompaction, type CompactionRequest, type Session } from '#domain';
import { SessionCommand } from '../../platform/cqrs/bus.js';
import { elementsSent } from '../../platform/http/request-reader.js';
import { JobRequestHandler } from '../jobs/job-request.handler.js';
import { formatOfBranch, newSummary } from '../summaries/stored-summary.js';
import { newMessage } from '../messages/new-messages.js';
import type { CompactionDto } from './compactions.dto.js';

export class Compact extends SessionCommand<CompactionDto, Answer<'Job'>> {}

const ALTERNATIVES = [
  ['keepTokens', 'keepFrom'],
  ['summary', 'messages', 'instructions'],
] as const;

function checkAlternatives(input: CompactionDto): void {
  for (const fields of ALTERNATIVES) {
    const given = fields.filter((field) => input[field] !== undefined);
    if (given.length > 1)
      throw new Problem('invalid_request', `Give only one of "${given.join('" and "')}".`);
  }
}

function givenIn(input: CompactionDto, session: Session): CompactionRequest['given'] {
  const { summary: text, messages, branch } = input;
  if (text !== undefined)
    return newSummary({ summarizer: CALLER, text }, 'compaction', session, branch);
  if (!messages) return undefined;
  const format = input.format ?? formatOfBranch(session, branch);
  const replacement = elementsSent(input, 'messages').map((json, at) =>
    newMessage(format, json, messages[at], `messages[${at}]`),
  );
  return { format, replacement };
}

@CommandHandler(Compact)
export class CompactHandler extends JobRequestHandler implements ICommandHandler<Compact> {
  execute(command: Compact): Promise<Answer<'Job'>> {
    const { input } = command;
    checkAlternatives(input);
    const { branch, ifVersion, ifEpoch, keepTokens, keepFrom, instructions } = input;
    const request = {
      branch,
      ifVersion,
      ifEpoch,
      keepTokens,
      keepFrom,
      ...this.forSummarizer(instructions),
    };
    return this.request(command, (change) =>
      requestCompaction(change, { ...request, given: givenIn(input, change.session) }),
    );
  }
}
