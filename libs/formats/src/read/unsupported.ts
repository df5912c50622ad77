// Transcripts that are recognised but not read. Naming their tool helps more than "not a transcript",
// and keeps one that resembles a supported format from being read as that.

import { Problem } from '#domain';

interface Unsupported {
  /** Completes "The file is …". */
  readonly what: string;
  /** What the user can do instead, as a sentence. */
  readonly advice?: string;
  /** Matches the first bytes of a text file. */
  readonly opening?: RegExp;
  /** Recognises a JSON document, or one of the first records of a file in JSON Lines. */
  readonly json?: (value: unknown) => boolean;
  /** Tables that its SQLite database has. */
  readonly tables?: readonly string[];
}

const UNSUPPORTED: readonly Unsupported[] = [
  { what: 'a chat history of Aider', opening: /^\s*# aider chat started at/ },
];

function refuseIf(matches: (known: Unsupported) => boolean | undefined): void {
  const known = UNSUPPORTED.find(matches);
  if (!known) return;
  const advice = known.advice ?? 'Convert it to a list of messages, and import that.';
  throw new Problem(
    'invalid_request',
    `The file is ${known.what}, which Anabranch does not read. ${advice}`,
  );
}

export const isUnsupportedText = (start: Buffer): boolean =>
  UNSUPPORTED.some(({ opening }) => opening?.test(start.toString()));

export const refuseUnsupportedText = (start: Buffer): void =>
  refuseIf(({ opening }) => opening?.test(start.toString()));

export const refuseUnsupportedJson = (values: readonly unknown[]): void =>
  refuseIf(({ json }) => json && values.some(json));

export const refuseUnsupportedDatabase = (present: ReadonlySet<string>): void =>
  refuseIf(({ tables }) => tables?.every((table) => present.has(table)));
