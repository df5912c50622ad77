// What the kit needs to know of a host, which is a coding agent such as Claude Code or pi.

import type { Anabranch, Session } from '#client';
import type { Fields } from '#formats';
import type { Hook } from './hook.js';
import type { Links, Position } from './mirror/links.js';
import type { Approval, Request } from './protocol.js';

export interface Host {
  /** The word in `anabranch NAME install`. It is also the format of the host's transcripts. */
  readonly name: string;
  /** What the user types before `checkpoint` and `session`, usually a slash. */
  readonly commandPrefix: string;
  /** Installs the plugin or updates it. `hook` is the command line that runs `anabranch NAME hook`. */
  install(hook: readonly string[]): Promise<Installed>;
  /** Returns the path of what it has removed. */
  uninstall(): Promise<string>;
  /** The conversation that a request is about. It reads nothing yet. */
  open(request: Request): Conversation;
  /** The id that the host gave a line of its transcript. A line with a stored id is not stored again. */
  idOf(line: Fields): unknown;
  /** Whether a compaction or a reset starts with this line. A checkpoint is saved just before it. */
  startsCompaction(line: Fields): boolean;
  /** Answers one input, for a host that sends something other than the kit's requests, or more. */
  respond?(input: Fields, hook: Hook): Promise<object>;
}

export interface Installed {
  readonly folder: string;
  /** What the user should do next. */
  readonly advice: readonly string[];
}

export interface Conversation {
  /** Tells this conversation from the host's others on this machine. */
  readonly id: string;
  /** The key of the session that it is stored in at first. `anabranch import` gives it the same key. */
  readonly key: string;
  /**
   * The folder whose conversations share their checkpoints. A conversation without one, such as a
   * chat, can reach no session but its own.
   */
  readonly project?: string;
  /** For a sub-agent: the key of its parent's session. */
  readonly parent?: string;
  /** More labels for the session that it is stored in at first. */
  readonly labels?: Readonly<Record<string, string>>;
  /** What only the store or the links can tell. It is asked for as long as the conversation has no link. */
  locate?(client: Anabranch, links: Links): Promise<Partial<Conversation>>;
  /** Why the host cannot load another conversation now, as while a turn is running. */
  readonly obstacle?: string;
  /** Waits until the transcript has caught up with the conversation. */
  settle?(): Promise<void>;
  /** What the transcript has after the cursor, or all of it. */
  stepsAfter(cursor: Cursor | undefined): AsyncIterable<Step>;
  /** The settings now in force, for a host whose requests do not have them. */
  settings?(): Promise<Settings>;
  /**
   * Where to go on in a session that has entries already, but no link from this machine. Without this,
   * the transcript is imported into that session.
   */
  join?(session: Session): Promise<Position & Cursor>;
  /** For a copy that the host has made of another conversation. It becomes a branch of that one's session. */
  origin?(): Promise<Origin | undefined>;
  /** A request for each sub-agent, whose transcript is stored as a session of its own. */
  subagents?(key: string): Promise<Request[]>;
  /** Gets ready to go on from an entry. No branch has moved yet, so it may still refuse. */
  prepare(target: Target): Promise<Prepared>;
}

export interface Origin {
  /** The id of the original conversation. */
  readonly id: string;
  /**
   * The copy's cursor after its last line that the original has stored, or undefined if there is none.
   * The new branch starts at the original's end. If the copy was cut earlier, its next line rewinds that.
   */
  copiedThrough(stored: Cursor): Promise<Cursor | undefined>;
}

export interface Settings {
  /** In the form that the host takes to select it. */
  readonly model?: string;
  readonly approvals?: readonly Approval[];
  readonly contextWindow?: number;
  /** The host's own count, which includes its system prompt and tools. */
  readonly usedTokens?: number;
}

/** How far a transcript has been stored. The kit saves it, and only the host's folder interprets it. */
export interface Cursor {
  /** For a conversation that has several files: the one that the offsets are in. */
  readonly file?: string;
  /** What comes before this offset came from the store, and is never appended. */
  readonly start: number;
  readonly offset: number;
  /** A checksum that shows whether the transcript has changed before `offset`. */
  readonly seal: string;
}

export interface Line {
  readonly text: string;
  /** Serves as the id of a line that has none of its own, so it must be the same each time. */
  readonly place: string;
  /** Takes the place of `Host.startsCompaction`, where only the lines around this one can tell. */
  readonly startsCompaction?: boolean;
  readonly cursor: () => Promise<Cursor>;
}

/** A rewind that the host records in no line, as when it starts a new file for it. */
export interface Rewind {
  /** Finds the ref to restore the branch to, which now ends at `head`. */
  readonly rewindTo: (session: Session, head: string) => Promise<string>;
  readonly cursor: () => Promise<Cursor>;
}

export type Step = Line | Rewind;

export interface Target {
  readonly session: Session;
  readonly entry: string;
  /** A name for the host's list of conversations. */
  readonly title: string;
  /** The model that was in use at the entry. */
  readonly model: string | undefined;
}

export interface Prepared {
  /** The id of the conversation that goes on from the entry. It may be the present one. */
  readonly id: string;
  /** Where that conversation's own lines will start. */
  readonly cursor: Cursor;
  /** The plugin gets this as the reply's `load`. */
  readonly load: string;
  /** Anything that the user must do, or should know. */
  readonly advice?: readonly string[];
  /** Takes the preparation back, because the command has failed. */
  discard(): Promise<void>;
}
