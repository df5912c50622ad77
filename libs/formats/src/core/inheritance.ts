import type { Fields } from './fields.js';

/** The start of a conversation that a log does not hold itself, but takes from another file. */
export interface Inheritance {
  /** Names that file for a person, as exactly as the log allows. */
  readonly name: string;
  isFile(fileName: string): boolean;
  /** Whether this line of that file is the last one that is inherited. */
  endsAt(line: Fields): boolean;
}
