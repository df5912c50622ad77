import { ERASED, type Structure } from '../core/structure.js';
import { applied } from './edits.js';
import { Matcher } from './matcher.js';
import { MessageEdits } from './message-edits.js';
import { structureOf } from './objects.js';
import { editsInJson, editsInText, type Reach } from './search.js';

export interface Erased {
  readonly json: string;
  /** How many times the text was replaced. If it is 0, `json` is unchanged and `isLeft` is set. */
  readonly count: number;
  /** Set if the text is still in the structure of the message, such as its role, an id or the name of a tool. */
  readonly isLeft?: true;
}

/**
 * A marker and its neighbours can form the text again, as they do for the text `]x` in `]xxx`. So the result is searched again,
 * and each later round erases more, which limits the number of rounds.
 */
const ROUNDS: readonly Reach[] = [
  'matches',
  'matches',
  'matches',
  'values',
  'values',
  'everything',
];

/** Replaces one text with `[erased]` in stored bodies. Every method that takes JSON needs valid JSON. */
export class TextEraser {
  private readonly matcher: Matcher;

  /** With a `numberInNames` above 1, the marker in the name of an object's member is `[erased NUMBER]`. */
  constructor(text: string, { numberInNames = 1 } = {}) {
    this.matcher = new Matcher(text, numberInNames);
  }

  /** Whether `erase` would return a result. */
  occursIn(json: string): boolean {
    return editsInJson(json, this.matcher, 'matches').length > 0;
  }

  /** Erases the text, and changes nothing else. Undefined if it is not there. Give `format` if the body is a message. */
  erase(json: string, format?: string): Erased | undefined {
    if (!this.matcher.mayBeIn(json)) return undefined;
    return this.inRounds(
      json,
      ROUNDS,
      format === undefined ? undefined : structureOf(json, format),
    );
  }

  /** Erases as a whole each string and number that holds the text, so that its rest cannot help to guess the text. */
  eraseWholeStrings(json: string): Erased | undefined {
    const edits = editsInJson(json, this.matcher, 'matches');
    if (edits.length === 0) return undefined;
    const whole = this.inRounds(json, ['values', 'values', 'matches', 'everything'], undefined);
    return whole && { json: whole.json, count: edits.length };
  }

  inPlainText(text: string): string {
    let result = text;
    for (let round = 0; round < ROUNDS.length; round++) {
      const edits = editsInText(result, this.matcher);
      if (edits.length === 0) return result;
      result = applied(result, edits);
    }
    return ERASED;
  }

  private inRounds(
    original: string,
    rounds: readonly Reach[],
    structure: Structure | undefined,
  ): Erased | undefined {
    let [json, count, isLeft] = [original, 0, false];
    for (const reach of rounds) {
      // The last round would find edits whether or not the text is left.
      if (reach === 'everything' && this.round(json, 'matches', structure).count === 0) break;
      const round = this.round(json, reach, structure);
      ({ json, isLeft } = round);
      count += round.count;
      if (round.count === 0 && reach !== 'values') break;
    }
    if (count === 0 && !isLeft) return undefined;
    return isLeft ? { json, count, isLeft } : { json, count };
  }

  private round(
    json: string,
    reach: Reach,
    structure: Structure | undefined,
  ): { json: string; count: number; isLeft: boolean } {
    const edits = editsInJson(json, this.matcher, reach);
    if (edits.length === 0) return { json, count: 0, isLeft: false };
    if (!structure) return { json: applied(json, edits), count: edits.length, isLeft: false };
    const { result, count, isLeft } = new MessageEdits(json, edits, structure);
    return { json: result, count, isLeft };
  }
}
