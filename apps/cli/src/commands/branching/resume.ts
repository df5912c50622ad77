import type { Command } from 'commander';
import type { Resume, ResumeOptions } from '#client';
import { digestMarkdown } from '#formats';
import {
  checkFiles,
  colors,
  counted,
  indented,
  plain,
  renderFileWarning,
  renderMarkdown,
  shortTime,
  undoHint,
  usageError,
} from '#terminal';
import { confirm } from '../../confirm.js';
import { invoke, type Invocation } from '../../invocation.js';
import { writeMemoryFolder } from '../../memory-folder.js';
import {
  grantsOption,
  targetIn,
  wholeNumber,
  withWriteOptions,
  type RestoreOptions,
} from '../../options.js';
import { printLines, warn } from '../../output.js';
import { renderMessages } from '../../render/messages.js';
import { findCheckpoint } from './find-checkpoint.js';

interface Options extends RestoreOptions, ResumeOptions {
  readonly yes?: true;
  readonly out?: string;
}

async function resumeCheckpoint(run: Invocation, name: string, options: Options): Promise<void> {
  const { session, briefing, isElsewhere } = await findCheckpoint(run, name);
  const fileWarnings = await checkFiles(briefing);
  if (!run.settings.json) {
    printLines([...renderMarkdown(briefing.text), '']);
    fileWarnings.map(renderFileWarning).forEach(warn);
  }

  const { branch, head, version } = await session.branch(options.branch ?? briefing.branch);
  const question = `Move ${plain(branch)} of ${plain(session.key)} from ${head} to ${briefing.entry}? What it leaves stays in the history.`;
  const refusal = 'Nothing was restored, since nobody could confirm it. Add --yes.';
  if (!options.yes && !(await confirm(question, refusal))) return;
  // Require the version that the user confirmed, in case the branch was written to while the question was on screen.
  const ifVersion = options.ifVersion ?? (options.yes ? undefined : version);
  const restored = await session.restore(options.yes ? name : briefing.entry, {
    ...targetIn(options),
    branch,
    ifVersion,
    grants: options.grants,
  });
  if (isElsewhere) await run.current.set(session.key);
  const { branch: active } = await session.get();
  run.printWith(restored, { session: session.key, briefing, fileWarnings }, [
    `Restored ${plain(branch)} to ${plain(name)}, at ${restored.head}.`,
    ...(await run.consequences(session, restored)),
    ...(restored.before === restored.head ? [] : [undoHint(restored.before, branch)]),
    ...(branch === active ? [] : [`The active branch is still ${plain(active)}.`]),
    ...(isElsewhere ? [`The current session is now ${plain(session.key)}.`] : []),
  ]);
}

function renderItem(item: Resume['items'][number]): string[] {
  const { session, branch, head, activeAt, kind, briefing, unmerged, unmergedWork } = item;
  const { messages = [], entries = [], formats = [] } = item;
  const whole = [
    colors.bold(`# Session ${plain(session)}`),
    '',
    `Last active ${shortTime(activeAt)}, with ${plain(branch)} at ${head}. Its whole context:`,
    ...renderMessages({ messages, entries, formats }),
    ...unmerged.map((other) => `Branch ${plain(other.branch)} has work that is not merged.`),
    ...(unmergedWork ? ['', ...indented(unmergedWork)] : []),
  ];
  return [
    ...(kind === 'whole' ? whole : renderMarkdown(digestMarkdown(item))),
    '',
    ...(briefing ? [...renderMarkdown(briefing.text), ''] : []),
  ];
}

function footerOf({ items, tokens, omitted }: Resume): string[] {
  if (items.length + omitted.length === 0) return [colors.dim('No sessions to resume.')];
  return [
    colors.dim(`${counted(items.length, 'session')}, in about ${counted(tokens, 'token')}.`),
    ...(omitted.length > 0
      ? [colors.yellow(`Left out for lack of room: ${plain(omitted.join(', '))}`)]
      : []),
  ];
}

async function resumeRecent(
  run: Invocation,
  { prefix, limit, fullWithin, maxTokens, out }: Options,
  key: string | undefined,
): Promise<void> {
  // Fail on an unknown key. `resume` alone would just return an empty list.
  if (key !== undefined) await run.client.session(key).get();
  // With --out, every session is written as a short summary (a digest), however recent it is.
  const resume = await run.client.resume({
    session: key,
    prefix,
    limit,
    maxTokens,
    fullWithin: out === undefined ? fullWithin : 0,
  });
  const files = out === undefined ? undefined : await writeMemoryFolder(out, resume);
  const fileWarnings = [];
  for (const { session, briefing } of resume.items) {
    for (const warning of briefing ? await checkFiles(briefing) : [])
      fileWarnings.push({ session, ...warning });
  }
  const lines = files?.map((file) => `Wrote ${plain(file)}.`) ?? resume.items.flatMap(renderItem);
  run.printWith(resume, { files: files ?? [], fileWarnings }, [...lines, ...footerOf(resume)]);
  if (!run.settings.json) fileWarnings.map(renderFileWarning).forEach(warn);
}

export function addResumeCommand(program: Command): void {
  withWriteOptions(program.command('resume'), "the checkpoint's own")
    .summary('take work up again')
    .description(
      "with a name, show that checkpoint's briefing and restore it on its own branch; without, show recent sessions whole and older ones as digests",
    )
    .argument('[checkpoint]', 'it is looked for in other sessions too, unless --session is given')
    .option('-y, --yes', 'restore without asking')
    .addOption(grantsOption())
    .option('--prefix <text>', 'only sessions whose keys start with this')
    .option('-n, --limit <n>', 'at most this many sessions; 10 if absent', wholeNumber)
    .option('--full-within <time>', 'how recent a session must be to come whole; 24h if absent')
    .option('--max-tokens <n>', '50,000 if absent', wholeNumber)
    .option('--out <dir>', 'write digests and briefings there, as Markdown')
    .action((name: string | undefined, options: Options, command: Command) => {
      const { prefix, limit, fullWithin, maxTokens, out } = options;
      if (name !== undefined && (prefix ?? limit ?? fullWithin ?? maxTokens ?? out) !== undefined) {
        throw usageError(
          '--prefix, --limit, --full-within, --max-tokens and --out are for recent sessions. Leave out the name.',
        );
      }
      const { yes, branch, grants, ifVersion, ifEpoch, idempotencyKey } = options;
      if (
        name === undefined &&
        (yes ?? branch ?? grants ?? ifVersion ?? ifEpoch ?? idempotencyKey) !== undefined
      ) {
        throw usageError(
          '--yes, --branch, --grants, fences and --idempotency-key are for restoring a checkpoint. Give its name.',
        );
      }
      // --prefix overrides ANABRANCH_SESSION, as flags always override environment variables.
      const isOverridden =
        prefix !== undefined && command.getOptionValueSourceWithGlobals('session') === 'env';
      return invoke(command, (run) =>
        name === undefined
          ? resumeRecent(run, options, isOverridden ? undefined : run.settings.session)
          : resumeCheckpoint(run, name, options),
      );
    });
}
