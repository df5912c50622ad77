import type { Command } from 'commander';
import { actorLabel } from '#client';
import { plain, shortTime, table, type ListOptions } from '#terminal';
import { invokeOnSession } from '../../invocation.js';
import {
  fencesIn,
  grantsOption,
  withFences,
  withListOptions,
  type FenceOptions,
  type GrantsOption,
} from '../../options.js';

interface ForkOptions extends FenceOptions, GrantsOption {
  readonly from?: string;
  readonly title?: string;
  readonly switch?: true;
}

export function addBranchCommands(parent: Command): void {
  withFences(parent.command('branch'))
    .alias('fork')
    .description('fork a new branch')
    .argument('<name>')
    .option('--from <ref>', 'if absent, the head of the active branch')
    .option('--title <text>', 'what the branch is for')
    .option('--switch', 'make it the active branch')
    .addOption(grantsOption())
    .action((name: string, options: ForkOptions, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        const { from, title, grants } = options;
        const answer = await session.fork(name, {
          ...fencesIn(options),
          from,
          title,
          grants,
          switch: options.switch,
        });
        const consequences = await run.consequences(session, answer);
        run.print(answer, ({ forkedFrom, head, active }) => [
          `Forked ${plain(name)} from ${plain(forkedFrom?.ref ?? head)} at ${head}${active ? ', and switched to it' : ''}.`,
          ...consequences,
        ]);
      }),
    );

  withFences(parent.command('switch'))
    .description('make a branch the active one')
    .argument('<branch>', '"-" is the one that was active before')
    .action((name: string, options: FenceOptions, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        const answer = await session.switch(name, fencesIn(options));
        run.print(answer, ({ branch, head }) => [`Switched to ${plain(branch)}, at ${head}.`]);
      }),
    );

  withListOptions(parent.command('list'))
    .description("list the session's branches")
    .action((options: ListOptions, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        await run.printList(
          options,
          (page) => session.branches(page),
          (branches) =>
            table(
              ['  BRANCH', 'HEAD', 'MESSAGES', 'TOKENS', 'FORKED FROM', 'BY', 'TITLE'],
              branches.map(({ name, active, archived, forkedFrom, ...branch }) => [
                `${active ? '*' : ' '} ${name}${archived ? ' [archived]' : ''}`,
                branch.head,
                String(branch.messageCount),
                String(branch.tokens),
                forkedFrom ? `${forkedFrom.ref} (${forkedFrom.entry})` : '',
                actorLabel(branch.createdBy),
                branch.title ?? '',
              ]),
              'No branches.',
            ),
        );
      }),
    );

  withListOptions(parent.command('moves'))
    .description("list every position that a branch's head has had")
    .argument('[branch]', 'if absent, the active one')
    .action((name: string | undefined, options: ListOptions, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        const branch = name ?? (await session.get()).activeBranch;
        await run.printList(
          options,
          (page) => session.moves(branch, page),
          (moves) =>
            table(
              ['REF', 'MOVE', 'FROM', 'TO', 'BY', 'WHEN'],
              moves.map(({ version, kind, before, head, actor, time }) => [
                `${branch}@${version}`,
                kind,
                before ?? '',
                head,
                actorLabel(actor),
                shortTime(time),
              ]),
              'No moves.',
            ),
        );
      }),
    );

  withFences(parent.command('archive'))
    .description('make a branch refuse writes')
    .argument('<branch>')
    .option('--undo', 'let it take writes again')
    .action((name: string, options: FenceOptions & { undo?: true }, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        const answer = await session.updateBranch(name, {
          ...fencesIn(options),
          archived: !options.undo,
        });
        const consequences = await run.consequences(session, answer);
        run.print(answer, ({ archived }) => [
          `${archived ? 'Archived' : 'Unarchived'} ${plain(name)}.`,
          ...consequences,
        ]);
      }),
    );

  parent
    .command('title')
    .description('give a branch a title')
    .argument('<branch>')
    .argument('[text]', 'if absent, the title is removed')
    .action((name: string, title: string | undefined, _: object, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        const answer = await session.updateBranch(name, { title: title ?? null });
        run.print(answer, () => [
          `${title === undefined ? 'Removed' : 'Set'} the title of ${plain(name)}.`,
        ]);
      }),
    );
}
