import { Injectable } from '@nestjs/common';
import type { Answer } from '#api';
import { withUpkeep, type Body, type Caller, type Decision } from '#domain';
import { bodyOf, SessionRepository } from '#repository';
import { Settings } from '../settings/settings.js';
import { JobPresenter } from './job-presenter.js';

/** For a command that asks for a job, and answers with it. */
@Injectable()
export abstract class JobRequestHandler {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly presenter: JobPresenter,
    private readonly settings: Settings,
  ) {}

  protected forSummarizer(instructions: string | undefined): {
    instructions?: Body;
    modelConfigured: boolean;
  } {
    return {
      instructions: instructions === undefined ? undefined : bodyOf(JSON.stringify(instructions)),
      modelConfigured: this.settings.instance.hasModel,
    };
  }

  protected async request(key: string, caller: Caller, decision: Decision): Promise<Answer<'Job'>> {
    return this.presenter.after(
      await this.sessions.execute(key, caller, withUpkeep(this.settings.instance, decision)),
    );
  }
}
