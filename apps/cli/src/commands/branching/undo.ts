import type { Command } from 'commander';
import { colors, plain, shellWord } from '#terminal';
import { invokeOnSession } from '../../invocation.js';
import { grantsOption, targetIn, withWriteOptions, type RestoreOptions } from '../../options.js';
import { describeMove } from '../../render/moves.js';

export function addUndoCommand(program: Command): void {
  withWriteOptions(program.command('undo'))
    .summary("take back a branch's last move")
    .description(
      "take back a branch's last move, such as an append, merge, compaction or restore; run it again to go further back",
    )
    .addOption(grantsOption())
    .action((options: RestoreOptions, command: Command) =>
      invokeOnSession(command, async (run, session) => {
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
