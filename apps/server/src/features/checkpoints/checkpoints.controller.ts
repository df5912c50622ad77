import { Controller } from '@nestjs/common';
import { AllCheckpointsQuery, PageQuery, SaveCheckpointDto, type Answer } from '#contract';
import type { Streamed } from '#json';
import { LIST, READ_BRANCH, WRITE_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { ListAllCheckpoints } from './all-checkpoints.query.js';
import { DeleteCheckpoint, SaveCheckpoint } from './checkpoints.commands.js';
import { GetCheckpoint, ListCheckpoints } from './checkpoints.queries.js';

@Controller()
export class CheckpointsController extends BusController {
  @Route('POST', `${SESSION}/checkpoints/:name`, {
    summary: 'Give an entry a name',
    needs: WRITE_BRANCH,
    body: SaveCheckpointDto,
    answer: 'CheckpointSaved',
  })
  saveCheckpoint(@Input() input: SaveCheckpoint['input']): Promise<Answer<'CheckpointSaved'>> {
    return this.commands.execute(new SaveCheckpoint(input));
  }

  @Route('GET', `${SESSION}/checkpoints`, {
    summary: 'List checkpoints, oldest first',
    needs: READ_BRANCH,
    query: PageQuery,
    answer: 'CheckpointPage',
  })
  listCheckpoints(
    @Input() input: ListCheckpoints['input'],
  ): Promise<Streamed<Answer<'CheckpointPage'>>> {
    return this.queries.execute(new ListCheckpoints(input));
  }

  @Route('GET', `${SESSION}/checkpoints/:name`, {
    summary: 'One checkpoint',
    needs: READ_BRANCH,
    answer: 'Checkpoint',
  })
  getCheckpoint(@Input() input: GetCheckpoint['input']): Promise<Answer<'Checkpoint'>> {
    return this.queries.execute(new GetCheckpoint(input));
  }

  @Route('DELETE', `${SESSION}/checkpoints/:name`, {
    summary: "Delete a checkpoint's name. Its entry stays",
    needs: WRITE_BRANCH,
    answer: 'Written',
  })
  deleteCheckpoint(@Input() input: DeleteCheckpoint['input']): Promise<Answer<'Written'>> {
    return this.commands.execute(new DeleteCheckpoint(input));
  }

  @Route('GET', 'v1/checkpoints', {
    summary: 'List the checkpoints of all sessions, by key and name',
    needs: LIST,
    query: AllCheckpointsQuery,
    answer: 'SessionCheckpointPage',
  })
  listAllCheckpoints(
    @Input() input: ListAllCheckpoints['input'],
  ): Promise<Streamed<Answer<'SessionCheckpointPage'>>> {
    return this.queries.execute(new ListAllCheckpoints(input));
  }
}
