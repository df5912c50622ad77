// How a format tells an erasure which fields of a message are its structure, and which hold what somebody wrote.

/** What an erasure leaves in place of a text. */
export const ERASED = '[erased]';

/** The JSON that an erasure leaves in place of a tool's input, which providers require to be an object. */
export const ERASED_INPUT = JSON.stringify({ [ERASED]: true });

/** A white PNG image of one pixel, in base64, for places where only an image is valid. */
export const BLANK_IMAGE =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==';

/**
 * The name of a field that has a kind is never erased. A field without one is arbitrary data, including its name, and is
 * removed when its whole message is erased.
 */
export type FieldKind =
  /** An id, or a list of ids. It is never erased. */
  | 'id'
  /** A word from a fixed list, a time, a count or a flag. It is erased only if it has some other form. */
  | 'label'
  /** Structure throughout, whatever is inside. */
  | 'fixed'
  /** Counts under any names, such as the tokens that a reply used. */
  | 'counts'
  /** A text, or objects whose own fields have kinds. */
  | 'content'
  /** Like `content`, for a list that is still valid without its elements, such as attachments or citations. */
  | 'extras'
  /** Any JSON, such as a tool's input. Nothing inside it is structure. */
  | 'data'
  /** Any JSON, in which only the objects that the format calls its own have structure. */
  | 'mixed'
  /** An object that anyone may add fields to. Only the few that a codec reads are structure. */
  | 'notes'
  /** A number that a model chose, which must remain a number. */
  | 'number'
  /** A signature or an encrypted copy of the fields beside it. */
  | 'signature';

/** An object of a message, as far as its structure tells what it is. */
export interface Shape {
  /** The name of the field that holds the object, or holds the list that it is in. Undefined for the message itself. */
  readonly field: string | undefined;
  readonly parent: Shape | undefined;
  readonly isInList: boolean;
  has(name: string): boolean;
  /** Returns the value of a field if it is a short string, and otherwise ''. */
  label(name: string): string;
}

export interface Structure {
  readonly fields?: ReadonlyMap<string, FieldKind>;
  /** The fields that the codec reads in an object of the kind `notes`. */
  readonly notes?: ReadonlyMap<string, FieldKind>;
  /** Returns the kind of a field for which the name alone does not decide. */
  kindOf?(name: string, holder: Shape): FieldKind | undefined;
  /** Whether an object in a field of the kind `mixed` is the format's own, such as a serialised message. */
  isOwn?(object: Shape): boolean;
  /** Returns the block that stands in for a block of media, if a block of the type `text` cannot. */
  erasedMedia?(block: Shape): object | undefined;
  /** Returns the JSON text of an erased object, if erasing each of its fields would not give a valid one. */
  erasedObject?(object: Shape): string | undefined;
  /** Returns the erased form of a text in which the format writes calls or results. It must keep only their structure. */
  erasedText?(text: string, name: string, holder: Shape): string | undefined;
  /** Returns a message's JSON text without any hash of other messages. Returns the same text if it has none. */
  withoutHashes?(message: string): string;
}

/** Builds a table of fields from lists of names that are separated by white space. */
export function fieldKinds(
  lists: Partial<Record<FieldKind, string>>,
): ReadonlyMap<string, FieldKind> {
  return new Map(
    Object.entries(lists).flatMap(([kind, names]) =>
      names
        .trim()
        .split(/\s+/)
        .map((name) => [name, kind as FieldKind] as const),
    ),
  );
}
