import { Injectable } from '@nestjs/common';
import type { Answer } from '#api';
import type { Body, BranchTarget, Decision } from '#domain';
import { bodyOf, SessionRepository } from '#repository';
import { ConfiguredHandler, type SessionCommand } from '../engine/bus.js';
import { Settings } from '../settings/settings.js';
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
