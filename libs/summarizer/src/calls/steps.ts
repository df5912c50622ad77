// Describes each tool call as a `Step`, which has the same shape for every tool and format.

import { posix } from 'node:path';
import type { CallPart } from '#formats';
import type { SourceMessage } from '../summarizer.js';
import { commandText, editText, questionText, toolText } from './call-text.js';
import { stringsIn } from './arguments.js';
import { exchangesIn, type Exchange } from './exchanges.js';
import { verdictOn } from './failures.js';
import { pathExpander, mergeByPath, unchanged, type FileUse } from './files/file-use.js';
import { WorkingTree } from './files/git-listings.js';
import { filesWrittenBy } from './files/program-writes.js';
import { filesOfShell, type WrittenTexts } from './files/shell-files.js';
import { filesOfTool } from './files/tool-files.js';
import { intentOf, type Intent } from './intent.js';
import { Plan } from './plans.js';
import { effectOf, mainEffect } from './shell/effects.js';
import { patternsOf } from './shell/searches.js';
import type { StepKind } from './tool-kinds.js';
import { observationIn } from './text-actions/observations.js';

export interface Step {
  /** The id of the entry that has the call's result, or of the entry with the call itself if there is no result. */
  entry: string;
  /** The tool's name. Undefined if the call was made before the messages that are being summarised. */
  tool: string | undefined;
  /** What the call does, such as `read` or `edit`. A compound shell command takes the kind of its most significant part. */
  kind: StepKind;
  /** The call as one readable line. */
  text: string;
  /** The call's output, or undefined if it never got a result. Starts with `Exit code N` if the exit code was not 0. */
  output: string | undefined;
  failed: boolean;
  /** Set when the call started a process and no result shows that the process ended. */
  isRunning: boolean;
  /** The files that the call names. A file's `change` is set only if the change really happened. */
  files: FileUse[];
  /** The working directory, if the call gave one. */
  folder?: string;
  /** The totals that a test runner printed, on one line. */
  totals?: string;
  /** Set for calls that update a to-do list: the items that are still open afterwards. */
  planLeft?: string[];
  /** The patterns that the call searched for. */
  searched?: string[];
}

type StepResult = Pick<Step, 'output' | 'failed' | 'isRunning' | 'totals'>;
type Activity = Pick<Step, 'kind' | 'text' | 'files' | 'searched'>;

/** Matches a tool result which says that the command was not run at all, as when the user denied permission. */
const NOT_RUN =
  /^(?![\w./-]{1,80}: ).{0,200}\b(?:rejected|denied|declined|blocked|not allowed|requires approval|cancell?ed|doesn't want to)\b|^Error: (?:InputValidation|Sibling)/i;

function resultOf(
  { output, isError = false, isRunning }: Exchange,
  intent: Intent | undefined,
): StepResult {
  if (!output) return { output, failed: false, isRunning: false };
  const running = isRunning ?? (output.running !== undefined && output.exitCode === undefined);
  const { failed, totals } = verdictOn({ ...output, running: running ? '' : undefined }, intent);
  return {
    output: output.exitCode ? `Exit code ${output.exitCode}\n${output.text}` : output.text,
    failed: isError || failed,
    isRunning: running,
    ...(totals !== undefined && { totals }),
  };
}

function shellActivity(
  { script, commands, kind }: Intent,
  { output }: Exchange,
  failed: boolean,
  texts: WrittenTexts,
): Activity {
  const hasRun =
    output !== undefined && !(failed && output.exitCode === undefined && NOT_RUN.test(output.text));
  const { files, editing } = filesOfShell(
    commands,
    texts,
    failed && output?.exitCode !== 0 ? output?.text : undefined,
  );
  // Count a command such as `python -c` as an edit if its code writes files, unless it is already a check or an action.
  const effects = commands.map((command) =>
    editing.has(command) && effectOf(command) === 'run' ? 'edit' : effectOf(command),
  );

  return {
    kind: editing.size > 0 ? mainEffect(effects) : kind,
    text: commandText(script),
    files: hasRun ? files : files.map(unchanged),
    searched: commands.flatMap(patternsOf),
  };
}

function toolActivity(
  call: CallPart,
  { kind, words, fields }: Intent,
  { output, failed }: StepResult,
  texts: WrittenTexts,
): Activity {
  const worked = output !== undefined && !failed;
  // SWE-agent's editor takes no path, so the path is read from its response, which names the open file.
  const open = /^(?:edit|insert)$/.test(call.name) && observationIn(output ?? '')?.openFile;
  const inCode =
    kind === 'run' ? stringsIn(fields.code).flatMap((code) => filesWrittenBy(code)) : [];
  const named = mergeByPath(
    filesOfTool(kind === 'action' ? words : [], open ? { path: open, ...fields } : fields),
  );
  const edited = named.filter(({ change }) => change).map(({ path }) => path);
  for (const { path, written, replaced } of named)
    if (worked && written && !replaced) texts.set(posix.basename(path), written);
  const searches =
    kind === 'read' &&
    words.some((word) => /^(?:grep|glob|search|find)$/.test(word)) &&
    words[0] !== 'web';
  const files = [...named, ...inCode];
  return {
    kind: edited.length > 0 ? 'edit' : kind,
    text:
      edited.length > 0
        ? editText(call.name, edited)
        : (kind === 'question' ? questionText : toolText)(call),
    files: worked ? files : files.map(unchanged),
    searched: searches ? stringsIn(fields.pattern ?? fields.regex ?? fields.query) : [],
  };
}

/** Returns the steps in the order of their results. Pass `messages` through `convertTextActions` first. */
export function stepsIn(messages: readonly SourceMessage[]): Step[] {
  const [plan, texts, tree] = [new Plan(), new Map<string, string>(), new WorkingTree()];
  const steps = exchangesIn(messages).map((exchange): Step => {
    const { entry, call } = exchange;
    const intent = call && intentOf(call);
    const result = resultOf(exchange, intent);
    if (!call || !intent)
      return { entry, tool: undefined, kind: 'run', text: 'An earlier call', files: [], ...result };

    const { searched, ...activity } =
      intent.script === ''
        ? toolActivity(call, intent, result, texts)
        : shellActivity(intent, exchange, result.failed, texts);
    const planLeft =
      activity.kind === 'plan' && !result.failed
        ? plan.after(call, result.output ?? '')
        : undefined;
    // A program that prints test totals counts as a check, whatever its name.
    const kind = activity.kind === 'run' && result.totals !== undefined ? 'check' : activity.kind;
    if (!/^(?:read|plan|question)$/.test(kind)) tree.mayHaveChanged = true;
    const [folder] = stringsIn(intent.fields.cwd ?? intent.fields.workdir);
    const own = new Set(activity.files.filter(({ written }) => written).map(({ path }) => path));
    const listed = tree
      .changesListed(intent.commands, result.output ?? '')
      .filter(({ path }) => !own.has(path));
    return {
      entry,
      tool: call.name,
      ...activity,
      kind,
      files: [...activity.files, ...listed],
      ...result,
      ...(folder !== undefined && { folder }),
      ...(planLeft && { planLeft }),
      ...(searched?.length ? { searched } : {}),
    };
  });
  const expandPath = pathExpander(
    new Set(steps.flatMap(({ files }) => files.map(({ path }) => path))),
  );
  return steps.map((step) => ({
    ...step,
    files: mergeByPath(step.files.map((use) => ({ ...use, path: expandPath(use.path) }))),
  }));
}
