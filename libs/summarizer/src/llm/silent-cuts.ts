// Some servers drop part of a prompt that does not fit, and answer as if they had read it all.
// Older releases of Ollama keep one window of it, and newer ones about half a window. The only sign
// is a low count of the prompt's tokens. A frugal tokenizer, a cache or a dummy value can give a low
// count too, so a suspicion is tested: the count of a cut prompt does not grow when the prompt does.

/** A lower count is a dummy value, or what was left to read after a cache. No window is so small. */
const SMALLEST_CUT = 256;
/** A server that reports fewer prompt tokens than this share of our estimate may have cut the prompt. */
const LOW_SHARE = 0.7;
/** A milder shortfall also suggests a cut, if the reported tokens are near a round number, as a window's size is. */
const SLIGHTLY_LOW_SHARE = 0.95;
/** A cut prompt's count is this close to a window or half of one. */
const KEPT_TOKENS = 5;

const PADDING_TOKENS = 100;
/** A common word is one token to any tokenizer. */
const PADDING = ' word'.repeat(PADDING_TOKENS);

const isAboutRound = (count: number): boolean =>
  [500, 512].some((step) => Math.abs(count - Math.round(count / step) * step) <= KEPT_TOKENS);

/** Gives the server's count for another prompt, or undefined if the server did not answer. */
type Counter = (prompt: string) => Promise<number | undefined>;

/** Learns, over one job's calls, what a server's counts mean. */
export class SilentCuts {
  /** The count that every cut prompt gets. */
  private cutAt: number | undefined;
  private countsAreDummies = false;
  /** The server's tokens for each of ours, once it has proved to be frugal. */
  private rate = 1;

  async wasCut(
    prompt: string,
    counted: number,
    estimated: number,
    count: Counter,
  ): Promise<boolean> {
    if (counted === this.cutAt) return true;
    if (!this.isSuspect(counted, estimated * this.rate)) return false;

    const padded = await count(prompt + PADDING);
    if (padded === undefined) return counted < estimated * this.rate * LOW_SHARE;
    const growth = (padded - counted) / PADDING_TOKENS;
    if (growth > 0.6 && growth < 3) {
      this.rate = Math.min(1, counted / estimated);
      return false;
    }
    // This server counts only what its cache lacks, which was little more than the padding.
    if (padded < counted * 0.8) return false;

    this.countsAreDummies = padded === counted && (await count('Say OK.')) === counted;
    if (!this.countsAreDummies) this.cutAt = counted;
    return !this.countsAreDummies;
  }

  private isSuspect(counted: number, expected: number): boolean {
    if (this.countsAreDummies || counted < SMALLEST_CUT) return false;
    return (
      counted < expected * LOW_SHARE ||
      (counted < expected * SLIGHTLY_LOW_SHARE && isAboutRound(counted)) ||
      // A wasteful tokenizer can fill a usual window with a prompt that we expect to fit.
      (counted >= 2048 && Number.isInteger(Math.log2(counted)))
    );
  }
}
