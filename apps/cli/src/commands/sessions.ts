import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { SessionInfo } from '#client';
import { FAILED, usageError } from '../failure.js';
import { invoke } from '../invocation.js';
import {
  collect,
  formatOption,
  withListOptions,
  type FormatOption,
  type ListOptions,
} from '../options.js';
import { plain, shortTime, table } from '../render/text.js';

const labelsAsText = (labels: SessionInfo['labels']): string =>
  (Array.isArray(labels) ? labels : Object.entries(labels).map((pair) => pair.join('='))).join(
    ', ',
  );

async function confirmDeletion(key: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw usageError('Deleting a session cannot be undone. Add --yes.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal
    .question(`Delete ${plain(key)} and all its branches for good? [y/N] `)
    .catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

export function addSessionsCommands(program: Command): void {
  const parent = program.command('sessions').description('list, choose, label and delete sessions');

  withListOptions(parent.command('list', { isDefault: true }))
    .description('list sessions')
    .option('--prefix <text>', 'only keys that start with this')
    .option('--label <label>', 'only sessions with this label')
    .action((options: ListOptions & { prefix?: string; label?: string }, command: Command) =>
      invoke(command, async (run) => {
        const { prefix, label } = options;
        const current = run.settings.session ?? (await run.current.get());
        await run.printList(
          options,
          (page) => run.client.sessions({ ...page, prefix, label }),
          (sessions) =>
            table(
              ['  SESSION', 'FORMAT', 'UPDATED', 'LABELS', 'TITLE'],
              sessions.map(({ key, format, updatedAt, labels, title }) => [
                `${key === current ? '*' : ' '} ${key}`,
                format,
                shortTime(updatedAt),
                labelsAsText(labels),
                title ?? '',
              ]),
              'No sessions. Make one with "anabranch import FILE" or "anabranch demo".',
            ),
        );
      }),
    );

  parent
    .command('use')
    .description('make a session the one that commands mean without --session')
    .argument('<key>')
    .action((key: string, _: object, command: Command) =>
      invoke(command, async (run) => {
        const session = await run.client.session(key).get();
        await run.current.set(key);
        run.print(session, () => [`The current session is ${plain(key)}.`]);
      }),
    );

  parent
    .command('set')
    .description('create a session, or change its title, labels or format')
    .argument('<key>')
    .option('--title <text>')
    .option('--label <label>', 'replaces all labels; may be repeated', collect)
    .addOption(formatOption('for appends that name none'))
    .action(
      (
        key: string,
        { title, label, format }: FormatOption & { title?: string; label?: string[] },
        command: Command,
      ) =>
        invoke(command, async (run) => {
          run.print(await run.client.session(key).put({ title, labels: label, format }), () => [
            `Saved session ${plain(key)}.`,
          ]);
        }),
    );

  parent
    .command('delete')
    .description('delete a session and all that it holds')
    .argument('<key>')
    .option('-y, --yes', 'do not ask')
    .action(async (key: string, { yes }: { yes?: true }, command: Command) => {
      if (!yes && !(await confirmDeletion(key))) {
        process.exitCode = FAILED;
        return;
      }
      await invoke(command, async (run) => {
        const answer = await run.client.session(key).delete();
        await run.current.forget(key);
        run.print(answer, () => [`Deleted session ${plain(key)}.`]);
      });
    });
}
