import type { Role } from '#domain';

/** A format-neutral form of a message, used to count tokens, pair calls, display and convert. Never stored. */
export interface MessageView {
  readonly role: Role;
  readonly parts: readonly Part[];
  /** True for a reply that was interrupted, or that is a placeholder for a failed request. */
  readonly aborted?: boolean;
  /** If set, a provider is sent these messages instead of this one. Used for a reply that contains its own tool results. */
  readonly steps?: readonly MessageView[];
}

interface OwnWords {
  /**
   * What the user or the model actually said, when the agent has wrapped those words in other text, a call or a result. Empty if
   * the agent wrote the whole text. Summaries and titles quote this field. Within an agent's compaction summary, a text that
   * equals its `said` is a user prompt that was kept verbatim.
   */
  readonly said?: string;
}

export type Part =
  | ({ readonly type: 'text' | 'reasoning'; readonly text: string } & OwnWords)
  | MediaPart
  /** A block of an unknown type. `text` is its JSON. */
  | { readonly type: 'other'; readonly name: string; readonly text: string }
  | CallPart
  | ResultPart;

export interface MediaPart {
  readonly type: 'media';
  readonly kind: 'image' | 'audio' | 'file';
  /** A web address, or a `data:` URL if the message has the bytes. Absent if only the provider has the file. */
  readonly url?: string;
}

export interface CallPart extends OwnWords {
  readonly type: 'call';
  readonly id: string;
  readonly name: string;
  readonly input: string;
  /** Set if the model wrote the call as text, such as XML, in its reply. Providers are sent this text instead of a call. */
  readonly written?: string;
  /** Set if the call ends the model's turn, like a final answer. It gets a result only if the user replies. */
  readonly needsNoResult?: true;
}

export interface ResultPart extends OwnWords {
  readonly type: 'result';
  readonly ids: readonly string[];
  /**
   * Set, with empty `ids`, on a result that was written as plain text. It answers the oldest open call to this
   * tool, or else the oldest open call. If no call is open, providers get its parts as a user message.
   */
  readonly tool?: string;
  /** Set on an interim result: its call is still running, and a later turn may bring the final result. */
  readonly isRunning?: true;
  /** The format's own error flag. Many tools report errors without setting it. */
  readonly isError: boolean;
  readonly parts: readonly Part[];
  /** Outcomes of tool calls from the transcript's metadata lines since the previous result. Used only for summaries. */
  readonly records?: readonly CallRecord[];
}

/** A shell command's output and exit status, without the text that the agent wrapped around them. */
export interface CommandOutput {
  readonly text: string;
  /** The exit code, if the agent reported one. It takes precedence over any sign of failure in the output. */
  readonly exitCode?: number;
  /** The id of the process, if it is still running. */
  readonly running?: string;
  /** True if the output reports that the process has ended, with or without an exit code. */
  readonly hasEnded?: boolean;
}

/** An agent's notice to its model that a background command or sub-agent has ended. */
export interface ProcessEnding {
  /** The id of the process, as given earlier in `CommandOutput.running`. */
  readonly process: string;
  readonly output: CommandOutput;
  readonly isError: boolean;
}

/** A tool call and its outcome, from a metadata line of a transcript file. The model never sees that line. */
export interface CallRecord {
  /** The call. If code written by the model made the call, its id matches no tool call in the conversation. */
  readonly call: CallPart;
  readonly output: CommandOutput;
  readonly isError: boolean;
}

export const textPart = (text: string): Part => ({ type: 'text', text });

export const userMessage = (text: string): MessageView => ({
  role: 'user',
  parts: [textPart(text)],
});

/** Returns the ids of the calls that the results among `parts` answer. */
export const resultIdsIn = (parts: readonly Part[]): string[] =>
  parts.flatMap((part) => (part.type === 'result' ? part.ids : []));

/** The fields of a part that its plain text is made from. The parts of the API's transcripts have them too. */
type PrintablePart =
  | { readonly type: 'text' | 'reasoning'; readonly text: string }
  | { readonly type: 'media'; readonly kind: string }
  | { readonly type: 'other'; readonly name: string }
  | { readonly type: 'call'; readonly name: string; readonly input: string }
  | { readonly type: 'result'; readonly parts: readonly PrintablePart[] };

/** Joins the parts into plain text, leaving out reasoning. */
export function textOf(parts: readonly PrintablePart[]): string {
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

/** Returns what the user or the model actually said in each part, without tool calls or text that the agent added. */
export const wordsIn = (parts: readonly Part[]): string[] =>
  parts.flatMap((part) => {
    const words =
      ('said' in part ? part.said : undefined) ?? (part.type === 'text' ? part.text : '');
    return words === '' ? [] : words;
  });

/** Returns a label for the calls that a result answers: the tool's name, or else their ids. */
export const answeredBy = ({ ids, tool }: ResultPart): string => tool ?? ids.join(', ');

/** Returns the start of a text on one line, cut to `length` characters with an ellipsis. */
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
