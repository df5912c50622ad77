import { Option, type Command } from 'commander';
import { exact, type ContextOptions } from '#client';
import { parseJson, PROVIDERS } from '#formats';
import { elementsOf } from '#json';
import { counted, indented, plain, usageError } from '#terminal';
import { nameOfInput, readText } from '../../input.js';
import { invoke, invokeOnSession } from '../../invocation.js';
import {
  formatOption,
  refIn,
  targetIn,
  wholeNumber,
  withRef,
  withWriteOptions,
  type FormatOption,
  type RefOptions,
  type WriteOptions,
} from '../../options.js';
import { renderContext } from '../../render/messages.js';
import { policyLines } from '../../waiting.js';

interface AppendOptions extends WriteOptions, FormatOption {
  readonly role?: string;
  readonly file?: string;
  readonly id?: string;
  readonly replaceLast?: number;
}

type ShowOptions = RefOptions & ContextOptions & { readonly since?: number };

async function messagesIn(
  text: string | undefined,
  { role, file }: AppendOptions,
): Promise<unknown[]> {
  if (text !== undefined && file !== undefined)
    throw usageError('Give a text or --file, not both.');
  if (text === '')
    throw usageError('The text is empty. To append an empty message, give it as JSON.');
  if (text !== undefined) return [{ role: role ?? 'user', content: text }];
  if (role !== undefined) throw usageError('--role is for a text. A JSON message names its own.');
  if (file === undefined && process.stdin.isTTY)
    throw usageError('Give a text, or JSON with --file or on standard input.');
  const what = nameOfInput(file ?? '-');
  const json = (await readText(file ?? '-')).trim();
  return Array.isArray(parseJson(json, what)) ? Array.from(elementsOf(json), exact) : [exact(json)];
}

export function addMessageCommands(program: Command): void {
  withWriteOptions(program.command('append'))
    .description('append a text, or messages given as JSON')
    .argument(
      '[text]',
      'if absent, one JSON message or an array of them is read from standard input',
    )
    .addOption(
      new Option('--role <role>', 'of the text; user if absent').choices([
        'user',
        'assistant',
        'system',
      ]),
    )
    .option('-f, --file <file>', 'read the JSON from a file')
    .addOption(formatOption("if absent, the session's"))
    .option('--id <id>', 'your own id for one message; it is skipped if the id is on the path')
    .option(
      '--replace-last <n>',
      'first take back this many messages; needs --if-version',
      wholeNumber,
    )
    .action(async (text: string | undefined, options: AppendOptions, command: Command) => {
      const messages = await messagesIn(text, options);
      const { format, id, replaceLast } = options;
      const meta = id === undefined ? undefined : [{ id }];
      await invokeOnSession(command, async (run, session) => {
        const answer = await session.append(messages, {
          ...targetIn(options),
          format,
          meta,
          replaceLast,
        });
        const consequences = await run.consequences(session, answer);
        const byPolicy = await policyLines(run, session, answer);
        run.print(answer, ({ branch, head, version, entries, skipped, landed }) => [
          `Appended ${counted(entries.length, 'message')} to ${plain(branch)} of ${plain(session.key)}: at ${head}, version ${version}.`,
          ...skipped.map((known) => `Skipped ${plain(known)}, which is on the path already.`),
          ...landed.map((job) => `The waiting merge ${job} has landed.`),
          ...consequences,
          ...byPolicy,
        ]);
      });
    });

  withRef(program.command('context'))
    .description('show what a model is sent')
    .option(
      '--since <version>',
      'only what has changed since this version of the branch',
      wholeNumber,
    )
    .addOption(
      new Option('--for <api>', 'a copy in its shape, repaired so that it is accepted').choices(
        PROVIDERS,
      ),
    )
    .option('--max-tokens <n>', 'drop the oldest turns until about this many are left', wholeNumber)
    .action((ref: string | undefined, options: ShowOptions, command: Command) =>
      invoke(command, async (run) => {
        const { since, maxTokens } = options;
        const query = { ref: refIn(ref, options), since, for: options.for, maxTokens };
        run.print(await (await run.session()).context(query), renderContext);
      }),
    );

  withWriteOptions(program.command('state'))
    .description("change a branch's model, system prompt, tools or other state")
    .argument('<json>', `a merge patch, such as '{"model":"gpt-4o"}'; null removes a field`)
    .option('--replace', 'make this the whole state')
    .action((json: string, options: WriteOptions & { replace?: true }, command: Command) =>
      invoke(command, async (run) => {
        parseJson(json, 'The state');
        const session = await run.session();
        const answer = await session[options.replace ? 'putState' : 'patchState'](
          exact(json),
          targetIn(options),
        );
        const byPolicy = await policyLines(run, session, answer);
        run.print(answer, ({ branch, head, state }) => [
          `The state of ${plain(branch)}, at ${head}:`,
          ...indented(JSON.stringify(state, null, 2)),
          ...byPolicy,
        ]);
      }),
    );
}
