/** Only this share of a window is used, because a model's tokenizer may count more tokens than we estimate. */
const USABLE_SHARE = 0.75;
/** Reasoning models spend output tokens before they answer. OpenAI advises leaving this much room. */
const ROOM_TO_REASON = 25_000;
/** Most hosted models accept this output limit. `Model` lowers it for those that do not. */
const MAX_OUTPUT = 32_000;
const OUTPUT_SHARE = { atFirst: 1 / 4, most: 3 / 4 };
/** When an answer hits the output limit, it is retried only if that limit can grow by at least this factor. */
const MIN_GAIN = 1.2;
const BACKGROUND = { share: 1 / 6, maxTokens: 4000 };

/** Divides a model's context window between the input and the output of a call. */
export class ContextWindow {
  private readonly maxOutput: number;
  /** The tokens reserved for output, however large the input is. */
  private reserved: number;

  constructor(
    private size: number,
    summaryTokens: number,
  ) {
    this.maxOutput = Math.max(MAX_OUTPUT, 2 * summaryTokens);
    this.reserved = Math.min(ROOM_TO_REASON + summaryTokens, size * OUTPUT_SHARE.atFirst);
  }

  /** The largest input for one call, in estimated tokens. */
  get input(): number {
    return Math.floor((this.size - this.reserved) * USABLE_SHARE);
  }

  /** How many tokens of the input may be spent on messages from before the fork. */
  get background(): number {
    return Math.floor(Math.min(this.input * BACKGROUND.share, BACKGROUND.maxTokens));
  }

  /** The length, in tokens, of the longest summary that the model may be asked to write in one call. */
  get longestNote(): number {
    return Math.floor(this.reserved * USABLE_SHARE);
  }

  outputAfter(input: number): number {
    const left = Math.max(this.size - input / USABLE_SHARE, this.reserved);
    return Math.floor(Math.min(left, this.maxOutput));
  }

  /** Shrinks the window after the server rejected `input` tokens as too long: the configured size was too large. */
  shrinkBelow(input: number): void {
    const size = Math.min(this.size, input / USABLE_SHARE + this.reserved) / 2;
    this.reserved = Math.min(this.reserved, size * OUTPUT_SHARE.atFirst);
    this.size = size;
  }

  /** Reserves more room for output after an answer was cut off. Returns false if too little could be gained. */
  leaveMoreOutputThan(input: number): boolean {
    const had = this.outputAfter(input);
    const reserved = Math.min(2 * had, this.size * OUTPUT_SHARE.most, this.maxOutput);
    if (reserved < had * MIN_GAIN) return false;
    this.reserved = reserved;
    return true;
  }
}
