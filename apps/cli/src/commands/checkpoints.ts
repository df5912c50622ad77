import type { Command } from 'commander';
import { exact, type Checkpoint } from '#client';
import { parseJson } from '#formats';
import { invoke } from '../invocation.js';
import {
  targetIn,
  withListOptions,
  withWriteOptions,
  type ListOptions,
  type WriteOptions,
} from '../options.js';
import { colors, indented, plain, shellWord, shortTime, table } from '../render/text.js';

interface SaveOptions extends WriteOptions {
  readonly at?: string;
  readonly notes?: string;
  readonly overwrite?: true;
}

function defineSave(save: Command): void {
  withWriteOptions(save)
    .description('give the current point a name')
    .argument('<name>')
    .option('--at <ref>', "if absent, the branch's head")
    .option('--notes <json>', `such as '{"task":"…","nextAction":"…"}'`)
    .option('--overwrite', 'move the checkpoint if it exists')
    .action((name: string, options: SaveOptions, command: Command) =>
      invoke(command, async (run) => {
        if (options.notes !== undefined) parseJson(options.notes, '--notes');
        const notes = options.notes === undefined ? undefined : exact(options.notes);
        const answer = await (await run.session()).saveCheckpoint(name, { ...options, notes });
        run.print(answer, ({ entry }) => [`Saved checkpoint ${plain(name)} at ${entry}.`]);
      }),
    );
}

function defineRestore(restore: Command): void {
  withWriteOptions(restore)
    .description('move a branch to a checkpoint, or to any other ref')
    .argument('<ref>')
    .action((ref: string, options: WriteOptions, command: Command) =>
      invoke(command, async (run) => {
        const answer = await (await run.session()).restore(ref, targetIn(options));
        run.print(answer, ({ branch, head, before }) => [
          `Restored ${plain(branch)} to ${plain(ref)}${ref === head ? '' : `, at ${head}`}.`,
          ...(before === head
            ? []
            : [
                colors.dim(
                  `To undo: anabranch checkpoint restore ${before} --branch ${shellWord(branch)}`,
                ),
              ]),
        ]);
      }),
    );
}

function renderCheckpoint({ name, entry, branch, actor, time, notes }: Checkpoint): string[] {
  return [
    `${colors.bold(plain(name))} is ${entry}, saved from ${plain(branch)} by ${plain(actor.id)} at ${shortTime(time)}.`,
    ...Object.entries(notes ?? {}).flatMap(([field, note]) => [
      `${field}:`,
      ...[note]
        .flat()
        .flatMap((item) => indented(typeof item === 'string' ? item : JSON.stringify(item))),
    ]),
  ];
}

export function addCheckpointCommands(program: Command, session: Command): void {
  const parent = program
    .command('checkpoint')
    .description('save, restore, list, show and delete checkpoints');
  defineSave(parent.command('save'));
  defineRestore(parent.command('restore'));
  defineSave(session.command('save'));
  defineRestore(session.command('load'));

  withListOptions(parent.command('list'))
    .description("list the session's checkpoints")
    .action((options: ListOptions, command: Command) =>
      invoke(command, async (run) => {
        const current = await run.session();
        await run.printList(
          options,
          (page) => current.checkpoints(page),
          (checkpoints) =>
            table(
              ['CHECKPOINT', 'ENTRY', 'BRANCH', 'BY', 'WHEN'],
              checkpoints.map(({ name, entry, branch, actor, time }) => [
                name,
                entry,
                branch,
                actor.id,
                shortTime(time),
              ]),
              'No checkpoints. Save one with: anabranch checkpoint save NAME',
            ),
        );
      }),
    );

  parent
    .command('show')
    .description('show a checkpoint and its notes')
    .argument('<name>')
    .action((name: string, _: object, command: Command) =>
      invoke(command, async (run) =>
        run.print(await (await run.session()).checkpoint(name), renderCheckpoint),
      ),
    );

  parent
    .command('delete')
    .description('remove the name; its messages stay')
    .argument('<name>')
    .action((name: string, _: object, command: Command) =>
      invoke(command, async (run) => {
        run.print(await (await run.session()).deleteCheckpoint(name), () => [
          `Deleted checkpoint ${plain(name)}.`,
        ]);
      }),
    );
}
