// Types and helpers that both the OpenClaw plugin and the hook process use.

/** The sender id for anyone who writes from OpenClaw's own clients, such as its web UI, and so can read every chat. */
export const OPERATOR = 'operator';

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

/** The file in an agent's folder with the id that tells its OpenClaw database from an earlier one at the same path. */
export const STORE_ID_FILE = 'anabranch/store-id';

// Ids must be unique in a transcript, so each entry that the plugin loads gets a random suffix on its id.
const SUFFIX = /~ab[\da-f]{8}$/;

export const withSuffix = (id: string, hex: string): string => `${id}~ab${hex}`;
export const withoutSuffix = (id: string): string => id.replace(SUFFIX, '');
export const isLoadedCopy = (id: unknown): boolean => typeof id === 'string' && SUFFIX.test(id);

/** Whether a transcript entry is a person's prompt, and not a command or an automatic prompt from OpenClaw. */
export function isPrompt({ message }: Pick<Entry, 'message'>): boolean {
  if (message?.role !== 'user' || message.excludeFromContext === true) return false;
  return !textIn(message).startsWith('[OpenClaw ');
}

export function textIn({ content }: Readonly<Record<string, unknown>>): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return (content as { text?: string }[]).map(({ text = '' }) => text).join('');
}
