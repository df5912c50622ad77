import type { Fields } from '#formats';
import type { HostAdapter } from './conversation.js';
import type { Hook } from './hook.js';

/** A coding agent that has a plugin, such as Claude Code or pi. */
export interface Host extends HostAdapter {
  /**
   * Installs the plugin or updates it. `hook` is the command line that runs `anabranch NAME hook`, and `variables`
   * names the environment variables that this command reads.
   */
  install(hook: readonly string[], variables: readonly string[]): Promise<Installed>;
  /** Removes the plugin, and returns the path of the folder that it was in. */
  uninstall(): Promise<string>;
  /** Replaces the default handling of an input line, for a plugin that extends the standard protocol. */
  respond?(input: Fields, hook: Hook): Promise<object>;
}

export interface Installed {
  readonly folder: string;
  /** Lines that tell the user what to do next. */
  readonly advice: readonly string[];
}
