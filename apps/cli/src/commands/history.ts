import { Option, type Command } from 'commander';
import type { Diff } from '#client';
import { excerpt } from '#formats';
import { FAILED } from '../failure.js';
import { invoke } from '../invocation.js';
import {
  refIn,
  wholeNumber,
  withListOptions,
  withRef,
  type ListOptions,
  type RefOptions,
} from '../options.js';
import { renderEvents, renderLiveEvent } from '../render/events.js';
import { graphToDraw, renderGraph } from '../render/graph.js';
import { renderEntries } from '../render/messages.js';
import { colors, counted, plain } from '../render/text.js';

interface LogOptions extends ListOptions {
  readonly type?: string;
  readonly branch?: string;
  readonly since?: string;
  readonly until?: string;
  readonly follow?: true;
  readonly after?: number;
}

function renderSide({ ref, head, entries, stateChanges, usage, tokens }: Diff['to']): string[] {
  const value = (json: unknown): string => plain(excerpt(JSON.stringify(json), 40));
  const used =
    usage.inputTokens > 0 ? `; used ${usage.inputTokens} in, ${usage.outputTokens} out` : '';
  return [
    '',
    colors.bold(
      `${plain(ref)} at ${head}: ${counted(entries.length, 'new entry', 'new entries')}, context of about ${counted(tokens, 'token')}${used}`,
    ),
    ...stateChanges.map(
      ({ field, from, to }) => `${field}: ${colors.red(value(from))} -> ${colors.green(value(to))}`,
    ),
    ...renderEntries(entries),
  ];
}

export function addHistoryCommands(program: Command): void {
  program
    .command('graph')
    .description("draw the session's branches, checkpoints and merges")
    .option('--full', 'show every entry of a long session too')
    .action(({ full = false }: { full?: boolean }, command: Command) =>
      invoke(command, async (run) => {
        const session = await run.session();
        run.print(
          await (run.settings.json ? session.graph({ full }) : graphToDraw(session, full)),
          renderGraph,
        );
      }),
    );

  withListOptions(withRef(program.command('history')))
    .description("list a path's entries, newest first")
    .action((ref: string | undefined, options: RefOptions & ListOptions, command: Command) =>
      invoke(command, async (run) => {
        const session = await run.session();
        await run.printList(
          options,
          (page) => session.history({ ...page, ref: refIn(ref, options) }),
          renderEntries,
        );
      }),
    );

  program
    .command('diff')
    .description('show what two refs have done since they parted')
    .argument('<ref>', 'alone, it is compared with the active branch')
    .argument('[other]')
    .action((ref: string, other: string | undefined, _: object, command: Command) =>
      invoke(command, async (run) => {
        const diff = await (
          await run.session()
        ).diff(other === undefined ? { to: ref } : { from: ref, to: other });
        run.print(diff, ({ base, from, to }) => [
          `They part at ${base}.`,
          ...renderSide(from),
          ...renderSide(to),
        ]);
      }),
    );

  withListOptions(program.command('log'))
    .summary('list who did what')
    .description('list who did what, oldest first; here --actor filters')
    .option('--type <event>', 'such as BranchForked')
    .option('-b, --branch <name>', 'only this branch')
    .option('--since <time>', 'ISO, such as 2026-03-01T09:30:00Z')
    .option('--until <time>', 'ISO')
    .addOption(
      new Option('-f, --follow', 'then print each event as it happens').conflicts([
        'limit',
        'cursor',
      ]),
    )
    .addOption(
      new Option('--after <revision>', 'only events after this one')
        .argParser(wholeNumber)
        .conflicts('cursor'),
    )
    .action((options: LogOptions, command: Command) =>
      invoke(command, async (run) => {
        const { type, branch, since, until, after } = options;
        // Only the flag filters: ANABRANCH_ACTOR says who the user is.
        const actor =
          program.getOptionValueSource('actor') === 'cli' ? run.settings.actor : undefined;
        const filter = { actor, type, branch, since, until };
        const session = await run.session();
        if (options.follow) {
          for await (const event of session.events({ ...filter, after }))
            run.print(event, renderLiveEvent);
          return;
        }
        await run.printList(
          { ...options, cursor: options.cursor ?? after?.toString() },
          (page) => session.log({ ...page, ...filter }),
          renderEvents,
        );
      }),
    );

  program
    .command('verify')
    .description("check the session's hash chain and every stored body")
    .action((_: object, command: Command) =>
      invoke(command, async (run) => {
        const verdict = await (await run.session()).verify();
        if (!verdict.ok) process.exitCode = FAILED;
        run.print(verdict, ({ ok, revision, hash, problem }) => [
          ok
            ? `Intact up to revision ${revision}, whose hash is ${hash ?? ''}.`
            : colors.red(`Revision ${revision} is damaged: ${problem ?? ''}.`),
        ]);
      }),
    );
}
