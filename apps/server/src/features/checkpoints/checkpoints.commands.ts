import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { deleteCheckpoint, required, saveCheckpoint, type NewCheckpoint } from '#domain';
import { LoadedBodies } from '../../platform/storage/bodies.js';
import { ConfiguredHandler, SessionCommand, SessionHandler } from '../../platform/cqrs/bus.js';
import { written } from '../branches/positions.js';
import { checkpointView } from './checkpoints.views.js';

export class SaveCheckpoint extends SessionCommand<
  Omit<NewCheckpoint, 'describe'> & { describe?: boolean },
  Answer<'CheckpointSaved'>
> {}
export class DeleteCheckpoint extends SessionCommand<string, Answer<'Written'>> {}

@CommandHandler(SaveCheckpoint)
export class SaveCheckpointHandler
  extends ConfiguredHandler
  implements ICommandHandler<SaveCheckpoint>
{
  async execute({ key, caller, input }: SaveCheckpoint): Promise<Answer<'CheckpointSaved'>> {
    const describe = input.describe ? { needsModel: this.settings.instance.hasModel } : undefined;
    const { outcome, session } = await this.sessions.execute(key, caller, (change) =>
      saveCheckpoint(change, { ...input, describe }),
    );
    const checkpoint = required(outcome.checkpoint, 'checkpoint');
    const bodies = await LoadedBodies.of(this.sessions, session, [checkpoint.notes]);
    return {
      ...checkpointView(checkpoint, bodies.exact(checkpoint.notes)),
      ...written(outcome),
      job: outcome.job?.id ?? null,
    };
  }
}

@CommandHandler(DeleteCheckpoint)
export class DeleteCheckpointHandler
  extends SessionHandler
  implements ICommandHandler<DeleteCheckpoint>
{
  async execute({ key, caller, input: name }: DeleteCheckpoint): Promise<Answer<'Written'>> {
    const { outcome } = await this.sessions.execute(key, caller, (change) =>
      deleteCheckpoint(change, name),
    );
    return { revision: outcome.last.revision };
  }
}
