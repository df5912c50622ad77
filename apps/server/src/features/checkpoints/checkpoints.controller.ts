import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#contract';
import type { Caller } from '#domain';
import type { SessionReach } from '#session-store';
import { READ_BRANCH, WRITE_BRANCH } from '../../platform/access/authorization.js';
import { Reached } from '../../platform/access/reach.js';
import { limitedBody } from '../../platform/storage/bodies.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { PageQuery } from '../../platform/http/common.dto.js';
import { textSent } from '../../platform/http/request-reader.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { DeleteCheckpoint, SaveCheckpoint } from './checkpoints.commands.js';
import { SaveCheckpointDto } from './checkpoints.dto.js';
import { GetCheckpoint, ListCheckpoints } from './checkpoints.queries.js';

@Controller(`${SESSION}/checkpoints`)
export class CheckpointsController extends BusController {
  @Route('POST', ':name', {
    summary: 'Give an entry a name',
    needs: WRITE_BRANCH,
    body: SaveCheckpointDto,
    answer: 'CheckpointSaved',
  })
  saveCheckpoint(
    @Param('key') key: string,
    @Param('name') name: string,
    @WhoAsks() caller: Caller,
    @Body() body: SaveCheckpointDto,
  ): Promise<Answer<'CheckpointSaved'>> {
    const { branch, at, overwrite, describe, ifVersion, ifEpoch } = body;
    const notes = body.notes && limitedBody(textSent(body, 'notes'), 'notes');
    return this.commands.execute(
      new SaveCheckpoint(key, caller, {
        name,
        branch,
        at,
        notes,
        overwrite,
        describe,
        ifVersion,
        ifEpoch,
      }),
    );
  }

  @Route('GET', '', {
    summary: 'List checkpoints, oldest first',
    needs: READ_BRANCH,
    query: PageQuery,
    answer: 'CheckpointPage',
  })
  listCheckpoints(
    @Reached() reach: SessionReach,
    @Query() query: PageQuery,
  ): Promise<Answer<'CheckpointPage'>> {
    return this.queries.execute(new ListCheckpoints(reach, query));
  }

  @Route('GET', ':name', { summary: 'One checkpoint', needs: READ_BRANCH, answer: 'Checkpoint' })
  getCheckpoint(
    @Reached() reach: SessionReach,
    @Param('name') name: string,
  ): Promise<Answer<'Checkpoint'>> {
    return this.queries.execute(new GetCheckpoint(reach, name));
  }

  @Route('DELETE', ':name', {
    summary: 'Remove the name. Its entry stays',
    needs: WRITE_BRANCH,
    answer: 'Written',
  })
  deleteCheckpoint(
    @Param('key') key: string,
    @Param('name') name: string,
    @WhoAsks() caller: Caller,
  ): Promise<Answer<'Written'>> {
    return this.commands.execute(new DeleteCheckpoint(key, caller, name));
  }
}
