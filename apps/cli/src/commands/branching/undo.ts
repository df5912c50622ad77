import type { Command } from 'commander';
import { colors, plain, shellWord } from '#terminal';
import { invoke } from '../../invocation.js';
import {
  grantsOption,
  targetIn,
  withWriteOptions,
  type GrantsOption,
  type WriteOptions,
} from '../../options.js';
import { describeMove } from '../../render/moves.js';

export function addUndoCommand(program: Command): void {
  withWriteOptions(program.command('undo'))
    .summary("take back a branch's last move")
    .description(
      "take back a branch's last move, such as an append, merge, compaction or restore; run it again to go further back",
    )
    .addOption(grantsOption())
    .action((options: WriteOptions & GrantsOption, command: Command) =>
      invoke(command, async (run) => {
        const session = await run.session();
        const answer = await session.undo({ ...targetIn(options), grants: options.grants });
        const consequences = await run.consequences(session, answer);
        run.print(answer, ({ branch, head, before, undone }) => [
          `Undid the ${describeMove(undone)}.`,
          `${plain(branch)} has moved from ${before} to ${head}.`,
          ...consequences,
          colors.dim(
            `To redo: anabranch checkpoint restore ${before} --branch ${shellWord(branch)}${run.sessionFlag(session)}`,
          ),
        ]);
      }),
    );
}
