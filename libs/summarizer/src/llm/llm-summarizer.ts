import { estimateText } from '#formats';
import { checkAnswer, REASONS, type Accepted } from '../checks/check-answer.js';
import { Evidence } from '../checks/evidence.js';
import {
  SummaryFailure,
  type Draft,
  type Rejection,
  type Report,
  type Run,
  type Summarizer,
  type SummaryRequest,
} from '../summarizer.js';
import { CutOff, Model, TooLong, type LlmSettings } from './model.js';
import { formatPassages, sizeOf, takePart, type Passage } from './passages.js';
import { fixedWordingOf, systemPrompt, userPrompt, type Ask, type Step } from './prompt.js';
import { backgroundOf, passagesOf } from './transcript.js';
import { ContextWindow } from './context-window.js';

export const SMALLEST_WINDOW = 2048;

const SMALLEST_PART = 200;
/** Tokens reserved for text that only some prompts have, such as the reason why the last answer was rejected. */
const TOKENS_FOR_HINTS = 180;
/** The temperature of each try. A low one keeps to the facts, and a higher one avoids repeating a bad answer. */
const TEMPERATURES = [0.2, 0.5, 0.7];

export class LlmSummarizer implements Summarizer {
  constructor(private readonly settings: LlmSettings) {}

  async draft(request: SummaryRequest, run: Run): Promise<Draft> {
    const { name = this.settings.model, contextWindow = this.settings.contextWindow } =
      request.model ?? {};
    const model = new Model({ ...this.settings, model: name }, run);
    const window = new ContextWindow(Math.max(contextWindow, SMALLEST_WINDOW), request.maxTokens);
    const writer = new SummaryWriter(model, request, window);
    const report = (): Report => ({ model: name, usage: model.usage, ...writer.report });
    try {
      const prose = await writer.write(run);
      return { summarizer: model.name, prose, ...report() };
    } catch (error) {
      if (error instanceof SummaryFailure) error.report = report();
      throw error;
    }
  }
}

/** Writes one summary with a model. A long transcript is summarised in parts, and the results are combined into one. */
class SummaryWriter {
  private readonly system: string;
  private readonly evidence: Evidence;
  private readonly rejected: Rejection[] = [];
  private readonly droppedCitations = new Set<string>();
  private removedClaims = 0;
  private background: Passage[];

  constructor(
    private readonly model: Model,
    private readonly request: SummaryRequest,
    private readonly window: ContextWindow,
  ) {
    this.system = systemPrompt(request);
    this.evidence = new Evidence(request);
    this.background = this.backgroundThatFits();
  }

  get report(): Report {
    const { rejected, removedClaims } = this;
    return { checks: { rejected, removedClaims }, droppedCitations: [...this.droppedCitations] };
  }

  async write({ onProgress }: Run): Promise<string> {
    const { threads, maxTokens } = this.request;
    let notes = await this.notesOn(passagesOf(threads), onProgress);
    while (notes.length > 1) {
      const fewer = await this.notesOn(notes);
      if (fewer.length > 1 && sizeOf(fewer) > sizeOf(notes) * 0.9) {
        throw this.model.failure(
          'writes notes too long to be combined in its window',
          'Use another model',
        );
      }
      notes = fewer;
    }

    let text = notes[0]?.text ?? '';
    if (estimateText(text) > maxTokens)
      text = await this.ask([{ label: 'your note', text }], 'shorten');
    if (estimateText(text) <= maxTokens) return text;
    throw this.model.failure(
      `wrote about ${estimateText(text)} tokens where ${maxTokens} fit, even when asked to shorten it`,
      'Raise ANABRANCH_SUMMARY_TOKENS, or use another model',
    );
  }

  private async notesOn(
    passages: readonly Passage[],
    onProgress?: Run['onProgress'],
  ): Promise<Passage[]> {
    const notes: Passage[] = [];
    const size = sizeOf(passages);
    let unread = passages;
    do {
      if (this.room < SMALLEST_PART) {
        throw this.model.failure(
          'has no room for the transcript',
          'Shorten the instructions, or raise ANABRANCH_LLM_CONTEXT_WINDOW',
        );
      }
      const { part, rest } = takePart(unread, this.room);
      const step = rest.length > 0 ? 'part' : notes.length > 0 ? 'last part' : 'whole';
      try {
        notes.push({
          label: `notes on part ${notes.length + 1}`,
          isNote: true,
          text: await this.ask(part, step),
        });
      } catch (error) {
        if (!this.makeRoom(error, part)) throw error;
        continue;
      }
      unread = rest;
      if (step !== 'whole') onProgress?.(1 - sizeOf(rest) / size);
    } while (unread.length > 0 || notes.length === 0);
    return notes;
  }

  /** After a prompt was too long or an answer was cut off, sends less transcript per call. Returns whether to try again. */
  private makeRoom(failure: unknown, part: readonly Passage[]): boolean {
    const input = estimateText(formatPassages(part)) + this.overhead;
    if (failure instanceof TooLong) this.window.shrinkBelow(input);
    else if (!(failure instanceof CutOff && this.window.leaveMoreOutputThan(input))) return false;
    this.background = this.backgroundThatFits();
    return this.room >= SMALLEST_PART;
  }

  /** Asks the model until an answer passes the checks, and throws if none does. */
  private async ask(part: readonly Passage[], step: Step): Promise<string> {
    const { maxTokens, aimFor = maxTokens } = this.request;
    // Limit the summary of each part, so that at least three of them fit in the call that combines them.
    const ofPart = Math.min(maxTokens, this.room / 3);
    const wanted = { whole: aimFor, part: ofPart, 'last part': ofPart, shorten: aimFor / 2 };
    const tokens = Math.min(wanted[step], this.window.longestNote);
    const reasons: Rejection[] = [];
    for (const temperature of TEMPERATURES) {
      const verdict = await this.askOnce(
        { step, part, tokens, rejected: reasons.at(-1) },
        temperature,
      );
      if (typeof verdict !== 'string') {
        this.removedClaims += verdict.removedClaims;
        for (const entry of verdict.droppedCitations) this.droppedCitations.add(entry);
        return verdict.text;
      }
      reasons.push(verdict);
      this.rejected.push(verdict);
    }
    const why = [...new Set(reasons)].map((reason) => REASONS[reason]).join(', or ');
    throw this.model.failure(
      `gave no usable summary in ${reasons.length} tries: each answer ${why}`,
      'Set ANABRANCH_LLM_MODEL to a more capable model, or give a summary of your own',
    );
  }

  private async askOnce(ask: Ask, temperature: number): Promise<Accepted | Rejection> {
    const { system, request, evidence } = this;
    const prompt = userPrompt(request, this.background, ask);
    const maxOutputTokens = this.window.outputAfter(estimateText(system + prompt));
    const check = (answer: string): Accepted | Rejection =>
      checkAnswer(answer, {
        evidence,
        mayCite: request.mayCite,
        originals: [...this.background, ...ask.part].flatMap(({ kind, text }) =>
          kind ? { kind, text } : [],
        ),
        notes: ask.part.flatMap(({ isNote, text }) => (isNote ? text : [])),
        instructions: fixedWordingOf(request, ask),
      });
    try {
      return check(await this.model.ask({ system, prompt, maxOutputTokens, temperature }));
    } catch (error) {
      // Reject a cut-off answer that loops or copies its input, since more tokens would not help. Rethrow for any other.
      const verdict = error instanceof CutOff && check(error.text);
      if (verdict === 'loop' || verdict === 'echo') return verdict;
      throw error;
    }
  }

  private backgroundThatFits(): Passage[] {
    return backgroundOf(this.request.beforeFork ?? [], this.window.background);
  }

  /** The tokens that a call needs for everything but its part of the transcript. */
  private get overhead(): number {
    const ask: Ask = { step: 'last part', part: [], tokens: this.window.longestNote };
    const prompt = userPrompt(this.request, this.background, ask);
    return estimateText(this.system + prompt) + TOKENS_FOR_HINTS;
  }

  /** The tokens left for the transcript in one call. */
  private get room(): number {
    return this.window.input - this.overhead;
  }
}
