import type { CallPart, CommandOutput, Part } from './view.js';

/** A call as the source of a script has it. */
export interface ScriptedCall {
  readonly name: string;
  /** Undefined if the script computes it. */
  readonly input: string | undefined;
}

export interface ScriptOutput {
  /** One for each time that the script printed something. */
  readonly printed: readonly CommandOutput[];
  /** What ended the script early. */
  readonly error?: string;
  /** The id by which a later call waits for the script, if that has not ended. */
  readonly running?: string;
}

/** For a tool whose model writes scripts that call the other tools. */
export interface Scripts {
  /** In the order of the source. Undefined for a call that is no script. */
  callsIn(call: CallPart): ScriptedCall[] | undefined;
  /** Undefined if the script was not run. */
  outputIn(result: readonly Part[]): ScriptOutput | undefined;
  /** The id of the script that a call waits for, if it does. */
  awaitedBy(call: CallPart): string | undefined;
}
