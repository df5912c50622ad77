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

export type Part =
  | { readonly type: 'text' | 'reasoning'; readonly text: string }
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

export interface CallPart {
  readonly type: 'call';
  readonly id: string;
  readonly name: string;
  readonly input: string;
}

export interface ResultPart {
  readonly type: 'result';
  readonly ids: readonly string[];
  /** The format's own flag. Many tools report an error without it. */
  readonly isError: boolean;
  readonly parts: readonly Part[];
}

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
