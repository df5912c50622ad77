import type { CallPart } from '#formats';
import type { SourceMessage } from '../summarizer.js';
import { callText, commandOf, printsFiles, showsFiles, stepsLeftIn } from './calls.js';
import { bothEnds } from './error-lines.js';
import { filesIn } from './files.js';
import { toolExchanges } from './tool-exchanges.js';

export type StepKind =
  'read' | 'plan' | 'edit' | 'check' | 'run' | 'action' | 'delegate' | 'question';

export interface FileUse {
  path: string;
  change?: 'changed' | 'deleted';
  /** The new text: what was written or added. */
  written?: string;
  /** The text that it took the place of. */
  replaced?: string;
}

export interface Step {
  /** The entry of the result or, without one, of the call. */
  entry: string;
  /** Undefined if the call was made before these messages. */
  tool: string | undefined;
  kind: StepKind;
  /** The call on one line, for a person. */
  text: string;
  /** Undefined if the call never got a result. */
  output: string | undefined;
  failed: boolean;
  isRunning: boolean;
  files: FileUse[];
  /** A test runner's own verdict, on one line. */
  totals?: string;
  /** For a plan: the steps that are still open after this call. */
  planLeft?: string[];
  /** The patterns that it searched for. */
  searched?: string[];
}

function kindOf(call: CallPart): StepKind {
  if (stepsLeftIn(call)) return 'plan';
  if (/^(?:Task|Agent)$/.test(call.name)) return 'delegate';
  if (/^AskUser/.test(call.name)) return 'question';
  if (
    showsFiles(call) ||
    printsFiles(call) ||
    /^(?:get|find|list|search|think|calc)/i.test(call.name)
  )
    return 'read';
  if (filesIn(call).some(({ changed }) => changed)) return 'edit';
  if (/test|lint|build/.test(commandOf(call))) return 'check';
  return commandOf(call) ? 'run' : 'action';
}

/** In the order of their results. `messages` have been through `withWrittenCalls`. */
export function stepsIn(messages: readonly SourceMessage[]): Step[] {
  return toolExchanges(messages).map(({ call, ...outcome }) => {
    if (!call)
      return { ...outcome, tool: undefined, kind: 'run', text: 'An earlier call', files: [] };
    const command = commandOf(call).replace(/\s+/g, ' ');
    const worked = outcome.output !== undefined && !outcome.failed;
    return {
      ...outcome,
      tool: call.name,
      kind: kindOf(call),
      text: command ? `\`${bothEnds(command, 1200)}\`` : callText(call, 1200),
      files: filesIn(call).map(({ path, changed }) =>
        changed && worked ? { path, change: 'changed' } : { path },
      ),
      planLeft: stepsLeftIn(call),
    };
  });
}
