import type { Command } from 'commander';
import type { Projections } from '#client';
import { colors, counted } from '#terminal';
import { invoke } from '../../invocation.js';
import { unlessForbidden } from '../../waiting.js';

const percent = (share: number): string => `${Math.floor(share * 100)}%`;

function renderStatus({ redis, catalog }: Projections): string[] {
  const { events, progress, eventsBehind, lagSeconds, upToDate } = catalog;
  const lag = upToDate
    ? 'none'
    : `${lagSeconds.toFixed(1)} s, and at least ${counted(eventsBehind, 'event')}`;
  return [
    `Redis    ${redis === 'down' ? colors.red('down: reads go to the event log') : redis}`,
    `Catalog  ${counted(events, 'event')}, ${percent(progress)} of the log`,
    `Lag      ${lag}`,
  ];
}

export function addProjectionsCommands(program: Command): void {
  const parent = program
    .command('projections')
    .description('show or rebuild what is derived from the log');

  parent
    .command('status', { isDefault: true })
    .description('show how far the projections are behind the log')
    .action((_: object, command: Command) =>
      invoke(command, async (run) => run.print(await run.client.projections(), renderStatus)),
    );

  parent
    .command('rebuild')
    .description('throw the projections away and build them again; safe while in use')
    .action((_: object, command: Command) =>
      invoke(command, async (run) => {
        let status = await run.client.rebuildProjections();
        // A busy server never fully catches up, so the rebuild counts as done once only events newer than its start remain.
        const started = Date.now();
        const isRebuilt = ({ catalog }: Projections): boolean =>
          catalog.upToDate ||
          (catalog.eventsBehind > 0 && catalog.lagSeconds * 1000 < Date.now() - started);
        while (!isRebuilt(status)) {
          const { progress, events } = status.catalog;
          if (!run.settings.json)
            process.stderr.write(`Rebuilding: ${percent(progress)}, ${counted(events, 'event')}\n`);
          const later = await unlessForbidden(run, run.client.projections({ wait: 1 }));
          if (!later) break;
          status = later;
        }
        run.print(status, renderStatus);
      }),
    );
}
