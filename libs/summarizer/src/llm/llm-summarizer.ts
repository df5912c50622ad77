import { estimateText } from '#formats';
import type { Draft, Run, Summarizer, SummaryRequest } from '../summarizer.js';
import { Model, TooLong, type LlmSettings } from './model.js';
import { systemPrompt, userPrompt, type Step } from './prompt.js';
import { linesOf, sizeOf, takePart, type Line } from './record.js';

export const SMALLEST_WINDOW = 2048;

/** Tokens are estimated, and another model's tokenizer can make more of a text than the estimate does. */
const USABLE_SHARE = 0.75;
/** A model that reasons spends output tokens before it writes. */
const LEAST_OUTPUT_TOKENS = 4096;
const SMALLEST_PART = 200;

export class LlmSummarizer implements Summarizer {
  constructor(private readonly settings: LlmSettings) {}

  async draft(request: SummaryRequest, run: Run): Promise<Draft> {
    const { name = this.settings.model, contextWindow = this.settings.contextWindow } =
      request.model ?? {};
    const model = new Model({ ...this.settings, model: name }, run.signal);
    const prose = await new Writing(model, request, Math.max(contextWindow, SMALLEST_WINDOW)).write(
      run,
    );
    return { summarizer: model.name, prose, model: name, usage: model.usage };
  }
}

/** Reads a record in parts that fit the window, and then the notes on those, until one note is left. */
class Writing {
  private readonly system: string;

  constructor(
    private readonly model: Model,
    private readonly request: SummaryRequest,
    private window: number,
  ) {
    this.system = systemPrompt(request);
  }

  async write({ onProgress }: Run): Promise<string> {
    const { threads, maxTokens } = this.request;
    let notes = await this.notesOn(linesOf(threads), onProgress);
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
      text = await this.ask(JSON.stringify({ note: text }), 'shorten');
    if (estimateText(text) <= maxTokens) return text;
    throw this.model.failure(
      `wrote about ${estimateText(text)} tokens where ${maxTokens} fit, even when asked to shorten it`,
      'Raise ANABRANCH_SUMMARY_TOKENS, or use another model',
    );
  }

  private async notesOn(lines: readonly Line[], onProgress?: Run['onProgress']): Promise<Line[]> {
    const notes: Line[] = [];
    const size = sizeOf(lines);
    let unread = lines;
    do {
      if (this.room < SMALLEST_PART) {
        throw this.model.failure(
          'has no room for the transcript',
          'Shorten the instructions, or raise ANABRANCH_LLM_CONTEXT_WINDOW',
        );
      }
      const { part, rest } = takePart(unread, this.room);
      const step = notes.length === 0 && rest.length === 0 ? 'whole' : 'part';
      try {
        notes.push({ about: { notesOnPart: notes.length + 1 }, text: await this.ask(part, step) });
      } catch (error) {
        if (!(error instanceof TooLong)) throw error;
        this.window = Math.floor(
          Math.min(this.window, (estimateText(part) + this.frame + this.output) / USABLE_SHARE) / 2,
        );
        if (this.room < SMALLEST_PART) throw error;
        continue;
      }
      unread = rest;
      if (step === 'part') onProgress?.(1 - sizeOf(rest) / size);
    } while (unread.length > 0 || notes.length === 0);
    return notes;
  }

  private ask(record: string, step: Step): Promise<string> {
    const { maxTokens, aimFor = maxTokens, instructions } = this.request;
    // At least three notes on parts have to fit the call that combines them.
    const wanted = { whole: aimFor, part: Math.min(maxTokens, this.room / 3), shorten: aimFor / 2 }[
      step
    ];
    const prompt = userPrompt(
      record,
      step,
      Math.min(wanted, this.output * USABLE_SHARE),
      instructions,
    );
    return this.model.ask({ system: this.system, prompt, maxOutputTokens: this.output });
  }

  private get output(): number {
    return Math.min(
      Math.max(LEAST_OUTPUT_TOKENS, 2 * this.request.maxTokens),
      Math.floor(this.window / 4),
    );
  }

  private get frame(): number {
    return estimateText(
      this.system + userPrompt('', 'part', this.window, this.request.instructions),
    );
  }

  /** For the record, in one call. */
  private get room(): number {
    return Math.floor((this.window - this.output) * USABLE_SHARE) - this.frame;
  }
}
