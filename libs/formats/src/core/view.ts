import type { Role } from '#domain';

/** A message in no provider's terms. It is for counting, pairing, reading and converting, never for storing. */
export interface MessageView {
  readonly role: Role;
  readonly parts: readonly Part[];
  /** A reply that was interrupted, or that stands for a failed request. */
  readonly aborted?: boolean;
  /** Of a reply that holds its own results: the messages that a provider is sent for it. */
  readonly steps?: readonly MessageView[];
}

interface Said {
  /**
   * The speaker's own words, where a tool has wrapped them in its text, a call or a result. Empty for
   * a text that the tool wrote by itself. Summaries and titles quote these. In a tool's summary, a
   * text that is all `said` is a prompt that the tool kept word for word.
   */
  readonly said?: string;
}

export type Part =
  | ({ readonly type: 'text' | 'reasoning'; readonly text: string } & Said)
  | MediaPart
  /** A block that no codec knows, as JSON. */
  | { readonly type: 'other'; readonly name: string; readonly text: string }
  | CallPart
  | ResultPart;

export interface MediaPart {
  readonly type: 'media';
  readonly kind: 'image' | 'audio' | 'file';
  /** A `data:` URL if the message holds the bytes. Absent if only its provider can find them. */
  readonly url?: string;
}

export interface CallPart extends Said {
  readonly type: 'call';
  readonly id: string;
  readonly name: string;
  readonly input: string;
  /** Set if the model wrote the call in its text. A provider is sent that text, and not a call. */
  readonly written?: string;
  /** The call ends the model's turn, as a final answer does. It gets a result only if the user replies. */
  readonly needsNoResult?: true;
}

export interface ResultPart extends Said {
  readonly type: 'result';
  readonly ids: readonly string[];
  /**
   * Set, with no `ids`, on a result that is plain text. It answers the oldest open call of this tool,
   * or else the oldest open call. If none is open, a provider is sent its parts as the user's.
   */
  readonly tool?: string;
  /** Set on an interim result: its call is still running, and a later turn may bring the final result. */
  readonly isRunning?: true;
  /** The format's own flag. Many tools report an error without it. */
  readonly isError: boolean;
  readonly parts: readonly Part[];
  /** Only for summaries: what the log has recorded of calls since the result before this one. */
  readonly records?: readonly CallRecord[];
}

/** What a command printed and how it ended, without the text that its tool put around that. */
export interface CommandOutput {
  readonly text: string;
  /** Set if the tool reported one. It outweighs whatever the text seems to say. */
  readonly exitCode?: number;
  /** The id of the process, if that has not ended. */
  readonly running?: string;
  /** Set on a report that says that the process has ended, with an exit code or without. */
  readonly hasEnded?: boolean;
}

/** A tool's notice that a command or a sub-agent in the background has ended. */
export interface ProcessEnding {
  /** The id that `running` gave. */
  readonly process: string;
  readonly output: CommandOutput;
  readonly isError: boolean;
}

/** A call and its outcome, as a tool logged them in a bookkeeping line that the model never sees. */
export interface CallRecord {
  /** If the call was made from inside a script, its id matches no call in the conversation. */
  readonly call: CallPart;
  readonly output: CommandOutput;
  readonly isError: boolean;
}

export const textPart = (text: string): Part => ({ type: 'text', text });

/** The parts as plain text, without reasoning. */
export function textOf(parts: readonly Part[]): string {
  return parts
    .map((part) => {
      switch (part.type) {
        case 'text':
          return part.text;
        case 'reasoning':
          return '';
        case 'media':
          return `[${part.kind}]`;
        case 'other':
          return `[${part.name}]`;
        case 'call':
          return `${part.name}(${part.input})`;
        case 'result':
          return textOf(part.parts);
      }
    })
    .filter((text) => text !== '')
    .join('\n');
}

/** What the speaker said in each part, as against what a tool wrote or did. */
export const wordsIn = (parts: readonly Part[]): string[] =>
  parts.flatMap((part) => {
    const words =
      ('said' in part ? part.said : undefined) ?? (part.type === 'text' ? part.text : '');
    return words === '' ? [] : words;
  });

/** Names the calls that a result answers, for a reader. */
export const answeredBy = ({ ids, tool }: ResultPart): string => tool ?? ids.join(', ');

/** The start of a text, on one line. */
export function excerpt(text: string, length: number): string {
  const start = text.trimStart().slice(0, length * 8);
  const characters = Array.from(start.replace(/\s+/g, ' ').trimEnd());
  const isWhole = characters.length <= length && start.length === text.trimStart().length;
  return isWhole
    ? characters.join('')
    : `${characters
        .slice(0, length - 1)
        .join('')
        .trimEnd()}…`;
}
