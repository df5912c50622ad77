// A message on its way into the log, as its format has read it.

import type { Body } from '../common/bodies.js';
import type { MessageFacts } from '../events/message-facts.js';
import type { StateTokens, Told } from '../events/messages.js';
import type { LoggedPrompt } from './entry.js';

export interface ToolCut {
  /** The first line that is kept: its id, or its index in the log. */
  readonly keepFrom?: string | number;
  /** Or else, how many messages are. */
  readonly keepLast?: number;
}

/** What a line says of its own place, in the log's terms. */
export interface LineClaims {
  /** The id of the line that it hangs under, or null if it starts afresh. */
  readonly parent?: string | null;
  /** Parents mean just what they say. Otherwise parallel calls and bookkeeping fork them too. */
  readonly exact?: true;
  /**
   * For a sub-agent's line: the id of the line at which that agent took over the conversation. If the
   * path has that line, this one is a part of the conversation, and does not start it afresh.
   */
  readonly continues?: string;
  readonly compacts?: ToolCut;
  /** A prompt that may come while calls are open, and does not end them. */
  readonly interjects?: true;
  /** A prompt that makes its tool drop a poll that has got no answer. */
  readonly endsPoll?: true;
  /** It takes back this many prompts, with all that followed them. */
  readonly rollsBack?: number;
  /** It changes the system prompt or the tools. */
  readonly instructs?: true;
  /** The line replaces the message of the earlier line with the id `target`, or `drops` that message. */
  readonly edits?: { readonly target: string; readonly drops?: true };
}

export interface StatePatch {
  readonly body: Body;
  readonly tokens: StateTokens;
}

/** The JSON texts of the patches that a `LoggedPrompt` refers to. */
export type PromptPatches = Readonly<Record<keyof LoggedPrompt, string | undefined>>;

/** The settings that a line names. Most lines repeat them, so the patch is made only when needed. */
export interface LineSettings {
  readonly told: Told;
  /** They count only on a log's first line. */
  readonly onlyFirst?: true;
  /** Includes `other`, since a line has only one patch. */
  patch(other?: StatePatch): StatePatch;
}

export interface NewMessage {
  readonly facts: MessageFacts;
  readonly body: Body;
  readonly id?: string;
  readonly meta?: Body;
  /** These are for a line of a tool's log. */
  readonly claims?: LineClaims;
  readonly settings?: LineSettings;
  /** For a line that edits: makes the replacement from the target's text. */
  readonly replacement?: (target: string) => Pick<NewMessage, 'facts' | 'body'>;
  /**
   * For a log that records changes of its prompt: the patch that turns the `held` prompt into what this
   * line makes of `base`. Undefined if they are the same.
   */
  readonly prompt?: (base: PromptPatches, current: PromptPatches) => StatePatch | undefined;
  /** These are for a line of a file. */
  readonly writtenAt?: number;
  readonly before?: Body;
  readonly after?: Body;
}
