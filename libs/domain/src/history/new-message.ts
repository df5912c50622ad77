// A message that has not been stored yet, with the facts that its format extracted from it.

import type { Body } from '../common/bodies.js';
import type { MessageFacts } from '../events/message-facts.js';
import type { StateTokens, Told } from '../events/messages.js';

export interface ToolCut {
  /** The first transcript line that an agent's own compaction does not summarise: its id, or its index in the file. */
  readonly keepFrom?: string | number;
  /** Used without `keepFrom`: the number of most recent messages that are kept. */
  readonly keepLast?: number;
}

/** What a line of an agent's transcript file says about its place in the conversation, using the file's own ids. */
export interface LineClaims {
  /** The id of the line's parent, or null if the line starts a new conversation. */
  readonly parent?: string | null;
  /** Set when two lines with the same parent always mean a rewind. In other formats, parallel tool calls can share one too. */
  readonly exact?: true;
  /** Set on a sub-agent's line: the id of the line that handed the conversation to that agent. If that earlier line is
   * stored, the sub-agent's lines continue the conversation, and are not hidden as side lines. */
  readonly continues?: string;
  readonly compacts?: ToolCut;
  /** Set on a prompt that may arrive while tool calls are open, and does not close them. */
  readonly interjects?: true;
  /** Set on a prompt that makes the agent discard an earlier timer-driven prompt that the model has not answered. */
  readonly endsPoll?: true;
  /** The number of most recent prompts that this transcript line takes back, along with everything after them. */
  readonly rollsBack?: number;
  /** Set when this transcript line changes the system prompt or the tool definitions. */
  readonly instructs?: true;
  /** Set when this transcript line replaces the message of the earlier line with the id `target`, or `drops` that message. */
  readonly edits?: { readonly target: string; readonly drops?: true };
}

export interface StatePatch {
  readonly body: Body;
  readonly tokens: StateTokens;
}

/** The JSON texts of the state patches that last set the system prompt and the tool definitions. */
export type PromptPatches = Readonly<Record<'system' | 'tools', string | undefined>>;

/** The settings, such as the model, in a transcript line. Most lines repeat them, so a state patch is built only on demand. */
export interface LineSettings {
  readonly told: Told;
  /** Set when the settings apply only if they are in the first line of the transcript file. */
  readonly onlyFirst?: true;
  /** Builds the state patch for these settings, combined with `other`, because a transcript line can have only one patch. */
  patch(other?: StatePatch): StatePatch;
}

export interface NewMessage {
  readonly facts: MessageFacts;
  readonly body: Body;
  readonly id?: string;
  readonly meta?: Body;
  /** `claims` and `settings` are set only for a line of an agent's transcript file. */
  readonly claims?: LineClaims;
  readonly settings?: LineSettings;
  /** Set for a transcript line that edits an earlier message. Builds the edited message from the original's JSON text. */
  readonly replacement?: (target: string) => Pick<NewMessage, 'facts' | 'body'>;
  /** Applies this line's change to the system prompt and tools in `base`. Returns any patch from `current` to the result. */
  readonly prompt?: (base: PromptPatches, current: PromptPatches) => StatePatch | undefined;
  /** `writtenAt`, `before` and `after` are set only for a message that is imported from a file. */
  readonly writtenAt?: number;
  readonly before?: Body;
  readonly after?: Body;
}
