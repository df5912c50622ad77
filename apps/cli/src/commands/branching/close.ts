import type { Command } from 'commander';
import { plain, renderJob } from '#terminal';
import { invokeOnSession } from '../../invocation.js';
import { setExitCodeFor, waitFor } from '../../waiting.js';

export function addCloseCommand(parent: Command): void {
  parent
    .command('close')
    .description('autosave the session and write its digest; a later write reopens it')
    .action((_: object, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        const closed = await session.close();
        const digest = await waitFor(run, session, closed.job);
        run.printWith(closed, { digest: digest ?? null }, [
          `Closed ${plain(session.key)}.`,
          ...closed.autosaved.map((name) => `Saved checkpoint ${plain(name)}.`),
          ...(digest ? renderJob(digest) : []),
        ]);
        if (digest) setExitCodeFor(digest);
      }),
    );
}
