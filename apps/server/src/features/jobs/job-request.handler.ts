import { Injectable } from '@nestjs/common';
import type { Answer } from '#contract';
import type { Body, BranchTarget, Decision } from '#domain';
import { bodyOf, SessionRepository } from '#session-store';
import { ConfiguredHandler, type SessionCommand } from '../../platform/cqrs/bus.js';
import { Settings } from '../../platform/settings/settings.js';
import { JobPresenter } from './job-presenter.js';

/** For a command that asks for a job, and answers with it. */
@Injectable()
export abstract class JobRequestHandler extends ConfiguredHandler {
  constructor(
    sessions: SessionRepository,
    settings: Settings,
    private readonly presenter: JobPresenter,
  ) {
    super(sessions, settings);
  }

  protected forSummarizer(instructions: string | undefined): {
    instructions?: Body;
    modelConfigured: boolean;
  } {
    return {
      instructions: instructions === undefined ? undefined : bodyOf(JSON.stringify(instructions)),
      modelConfigured: this.settings.instance.hasModel,
    };
  }

  protected async request(
    command: SessionCommand<BranchTarget, unknown>,
    decision: Decision,
  ): Promise<Answer<'Job'>> {
    return this.presenter.after(await this.changeBranch(command, command.input, decision));
  }
}
