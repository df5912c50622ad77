/** Tokens are estimated, and another model's tokenizer can make more of a text than the estimate does. */
const USABLE_SHARE = 0.75;
/** A model that reasons spends output tokens before it writes. OpenAI advises this much room. */
const ROOM_TO_REASON = 25_000;
/** Most hosted models accept this limit. `Model` lowers it for those that do not. */
const MOST_OUTPUT = 32_000;
const OUTPUT_SHARE = { atFirst: 1 / 4, most: 3 / 4 };
/** Less of a gain in room is not worth another call. */
const LEAST_GAIN = 1.2;
const BACKGROUND = { share: 1 / 6, mostTokens: 4000 };

/** How a model's context window is shared between the input of a call and its output. */
export class Window {
  private readonly mostOutput: number;
  /** What even the largest input has to leave for the output. */
  private reserved: number;

  constructor(
    private size: number,
    summaryTokens: number,
  ) {
    this.mostOutput = Math.max(MOST_OUTPUT, 2 * summaryTokens);
    this.reserved = Math.min(ROOM_TO_REASON + summaryTokens, size * OUTPUT_SHARE.atFirst);
  }

  /** The most that a call may be given, in estimated tokens. */
  get input(): number {
    return Math.floor((this.size - this.reserved) * USABLE_SHARE);
  }

  /** How much of the input may go to what was said before the fork. */
  get background(): number {
    return Math.floor(Math.min(this.input * BACKGROUND.share, BACKGROUND.mostTokens));
  }

  /** The longest note that may be asked for. */
  get longestNote(): number {
    return Math.floor(this.reserved * USABLE_SHARE);
  }

  outputAfter(input: number): number {
    const left = Math.max(this.size - input / USABLE_SHARE, this.reserved);
    return Math.floor(Math.min(left, this.mostOutput));
  }

  /** For when a server has found an input too long: its window is smaller than was set. */
  shrinkBelow(input: number): void {
    const size = Math.min(this.size, input / USABLE_SHARE + this.reserved) / 2;
    this.reserved = Math.min(this.reserved, size * OUTPUT_SHARE.atFirst);
    this.size = size;
  }

  /** For when the output after this input ran out of room. False if a smaller input would gain little. */
  leaveMoreOutputThan(input: number): boolean {
    const had = this.outputAfter(input);
    const reserved = Math.min(2 * had, this.size * OUTPUT_SHARE.most, this.mostOutput);
    if (reserved < had * LEAST_GAIN) return false;
    this.reserved = reserved;
    return true;
  }
}
