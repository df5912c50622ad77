// A message that has not been stored yet, with the facts that its format extracted from it.

import type { Body } from '../common/bodies.js';
import type { MessageFacts } from '../events/message-facts.js';
import type { StateTokens, Told } from '../events/messages.js';
import type { LoggedPrompt } from './entry.js';

export interface ToolCut {
  /** The first line that the tool's compaction keeps: its id, or its index in the log. */
  readonly keepFrom?: string | number;
  /** Used without `keepFrom`: the number of most recent messages that are kept. */
  readonly keepLast?: number;
}

/** What a log line states about its place in the conversation, using the log's own ids. */
export interface LineClaims {
  /** The id of the line's parent, or null if the line starts a new conversation. */
  readonly parent?: string | null;
  /** Set when every fork in the log's parent ids is a rewind. In other logs, parallel calls and metadata fork too. */
  readonly exact?: true;
  /** The id of the line at which a sub-agent took over. If the path has it, this line joins the main conversation. */
  readonly continues?: string;
  readonly compacts?: ToolCut;
  /** Set on a prompt that may arrive while tool calls are open, and does not close them. */
  readonly interjects?: true;
  /** Set on a prompt that makes the tool discard an unanswered poll. */
  readonly endsPoll?: true;
  /** The number of prompts that the line rewinds, along with everything after them. */
  readonly rollsBack?: number;
  /** Set when the line changes the system prompt or the tools. */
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

/** The settings in a log line. Most lines repeat the previous values, so the patch is built only on demand. */
export interface LineSettings {
  readonly told: Told;
  /** Set when the settings apply only if this is the log's first line. */
  readonly onlyFirst?: true;
  /** Builds the state patch. It includes `other`, because a line can have only one patch. */
  patch(other?: StatePatch): StatePatch;
}

export interface NewMessage {
  readonly facts: MessageFacts;
  readonly body: Body;
  readonly id?: string;
  readonly meta?: Body;
  /** `claims` and `settings` are set only for a line of a tool's log. */
  readonly claims?: LineClaims;
  readonly settings?: LineSettings;
  /** Set for a line that edits an earlier message. Builds the edited message from the original's JSON text. */
  readonly replacement?: (target: string) => Pick<NewMessage, 'facts' | 'body'>;
  /** Applies the line to the prompt `base`, and returns a patch from `current` to the result, if they differ. */
  readonly prompt?: (base: PromptPatches, current: PromptPatches) => StatePatch | undefined;
  /** `writtenAt`, `before` and `after` are set only for a message that is imported from a file. */
  readonly writtenAt?: number;
  readonly before?: Body;
  readonly after?: Body;
}
