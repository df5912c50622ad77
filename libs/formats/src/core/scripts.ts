import type { CallPart, CommandOutput, Part } from './view.js';

/** A tool call found in a script: code that a model wrote in order to call several tools, as in Codex's code mode. */
export interface ScriptedCall {
  readonly name: string;
  /** The call's input, or undefined if the script computes it at run time. */
  readonly input: string | undefined;
}

export interface ScriptOutput {
  /** One output for each time that the script printed something. */
  readonly printed: readonly CommandOutput[];
  /** The error that ended the script early. */
  readonly error?: string;
  /** Set while the model's script is still running: the id that a later tool call passes to wait for the script. */
  readonly running?: string;
}

/** Reads the tool calls of an agent whose model writes code (a "script") that calls other tools. */
export interface Scripts {
  /** Lists the tool calls in a script, in source order. Returns undefined if `call` is not a script. */
  callsIn(call: CallPart): ScriptedCall[] | undefined;
  /** Reads a script's output from its result. Returns undefined if the script was not run. */
  outputIn(result: readonly Part[]): ScriptOutput | undefined;
  /** Returns the id of the script that `call` waits for, or undefined if it is not such a call. */
  awaitedBy(call: CallPart): string | undefined;
}
