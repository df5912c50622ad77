// Types and helpers that both the OpenClaw plugin and the hook process use.

/** The `person` of whoever writes in OpenClaw's own clients, where they can read every chat. */
export const OPERATOR = 'operator';

export interface Details {
  /** OpenClaw's key for the chat. */
  readonly sessionKey: string;
  /** The key of the session in which the chat is first stored. */
  readonly key: string;
  /** Set for a sub-agent: the chat that spawned it. */
  readonly parent?: Pick<Details, 'sessionKey' | 'key' | 'storeId'>;
  /** The path of the agent's SQLite database. */
  readonly database: string;
  /** Distinguishes this database from an earlier one at the same path, such as before a rebuild of the machine. */
  readonly storeId: string;
  /** The path of the file that holds a `Load` until OpenClaw has applied it. */
  readonly loadFile: string;
  /** Whether this is the agent's main chat, which by default gets everyone's direct messages. */
  readonly isShared?: boolean;
  /** In a shared chat: a hash of the sender, or `OPERATOR`. */
  readonly person?: string;
  /** Set when the chat has been deleted in OpenClaw: the time of the deletion. */
  readonly deletedAt?: number;
  /** Set when the chat cannot load another conversation now: the reason to show. */
  readonly obstacle?: string;
  /** The time after which nothing may be loaded, because the turn then starts without waiting for the reply. */
  readonly deadline?: number;
}

/** Sent before a prompt or a command, to bring the chat up to date with its branch. */
export interface Refresh {
  /**
   * Nothing is loaded if an unanswered prompt was written after this time. It may be the prompt of the turn that is
   * starting, and a load would remove it from the context.
   */
  readonly turnsSince?: number;
  /** Whether a new conversation should be reminded of unfinished work. */
  readonly wantsNotice: boolean;
  readonly isHeartbeat?: boolean;
}

export interface Entry {
  readonly type: string;
  readonly id: string;
  readonly parentId?: string | null;
  readonly timestamp?: string;
  readonly firstKeptEntryId?: string;
  readonly message?: Readonly<Record<string, unknown>>;
}

/** The content of a chat's load file: a stored conversation, and the settings to apply with it. */
export interface Load {
  /** The id of the stored entry that the chat continues from. */
  readonly head: string;
  /** The context at that entry, in transcript order. */
  readonly entries: readonly Entry[];
  /** The names of the approvals at that entry. */
  readonly approvals: readonly string[];
  readonly revoke?: readonly string[];
  readonly model?: string;
  /** Set when the chat is being recovered on a new machine, whose configuration may lack the model. */
  readonly isRecovery?: boolean;
}

/** The file in an agent's folder that holds the `storeId`. */
export const STORE_ID_FILE = 'anabranch/store-id';

// Ids must be unique in a transcript, so each entry that the plugin loads gets a random suffix on its id.
const SUFFIX = /~ab[\da-f]{8}$/;

export const withSuffix = (id: string, hex: string): string => `${id}~ab${hex}`;
export const withoutSuffix = (id: string): string => id.replace(SUFFIX, '');
export const isLoaded = (id: unknown): boolean => typeof id === 'string' && SUFFIX.test(id);

/** Whether the entry is a prompt from a person, rather than a command or one of OpenClaw's heartbeats. */
export function isPrompt({ message }: Pick<Entry, 'message'>): boolean {
  if (message?.role !== 'user' || message.excludeFromContext === true) return false;
  return !textIn(message).startsWith('[OpenClaw ');
}

export function textIn({ content }: Readonly<Record<string, unknown>>): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return (content as { text?: string }[]).map(({ text = '' }) => text).join('');
}
