// Detects servers that silently truncate a prompt that exceeds the context window, as Ollama does. The only sign is a
// low count of prompt tokens, but an efficient tokenizer, a cache or a dummy value can cause that too. So the prompt is
// sent again with padding: if the server truncates it, the count does not grow.

/** No context window is smaller than this, so a lower count of prompt tokens is a dummy value or the result of caching. */
const MIN_WINDOW = 256;
/** A server that reports fewer prompt tokens than this share of our estimate may have truncated the prompt. */
const LOW_SHARE = 0.7;
/** A token count below this share of our estimate suggests truncation if it is also near a round number, such as 4096. */
const SLIGHTLY_LOW_SHARE = 0.95;
/** A truncated prompt's token count is within this many tokens of the context window, or of half of it (newer Ollama). */
const TOLERANCE = 5;

const PADDING_TOKENS = 100;
/** Any tokenizer counts a common word as one token, so the size of this padding is known. */
const PADDING = ' word'.repeat(PADDING_TOKENS);

const isAboutRound = (count: number): boolean =>
  [500, 512].some((step) => Math.abs(count - Math.round(count / step) * step) <= TOLERANCE);

/** Returns the server's token count for a prompt, or undefined if the server did not answer. */
type Counter = (prompt: string) => Promise<number | undefined>;

/** Detects whether a model's server truncated a prompt. It remembers how the server counts tokens between calls. */
export class TruncationDetector {
  /** The token count that this server reports for every truncated prompt, once known. */
  private truncatedCount: number | undefined;
  private countsAreDummies = false;
  /** The ratio of the server's count to our estimate. It is lowered when its tokenizer proves more efficient. */
  private rate = 1;

  async wasTruncated(
    prompt: string,
    counted: number,
    estimated: number,
    count: Counter,
  ): Promise<boolean> {
    if (counted === this.truncatedCount) return true;
    if (!this.isSuspect(counted, estimated * this.rate)) return false;

    const padded = await count(prompt + PADDING);
    if (padded === undefined) return counted < estimated * this.rate * LOW_SHARE;
    const growth = (padded - counted) / PADDING_TOKENS;
    if (growth > 0.6 && growth < 3) {
      this.rate = Math.min(1, counted / estimated);
      return false;
    }
    // The count fell, so this server counts only uncached tokens, and the first count says nothing about truncation.
    if (padded < counted * 0.8) return false;

    this.countsAreDummies = padded === counted && (await count('Say OK.')) === counted;
    if (!this.countsAreDummies) this.truncatedCount = counted;
    return !this.countsAreDummies;
  }

  private isSuspect(counted: number, expected: number): boolean {
    if (this.countsAreDummies || counted < MIN_WINDOW) return false;
    return (
      counted < expected * LOW_SHARE ||
      (counted < expected * SLIGHTLY_LOW_SHARE && isAboutRound(counted)) ||
      // A count of exactly a power of two suggests a full window, even if we expected the prompt to fit.
      (counted >= 2048 && Number.isInteger(Math.log2(counted)))
    );
  }
}
