import { excerpt, textOf } from '#formats';
import type { SourceMessage, Summarizer, SummaryRequest, Thread } from './summarizer.js';
import { toolExchanges, type ToolExchange } from './tool-exchanges.js';

const MOST = { requests: 5, failures: 20, successes: 8, summaries: 5 };

/** Needs no model: quotes what was asked, what failed, what worked and how each branch ended. */
export class ExtractiveSummarizer implements Summarizer {
  readonly name = 'extractive';
  readonly isModel = false;

  summarize({ threads }: SummaryRequest): Promise<string> {
    return Promise.resolve(threads.map(describeThread).join('\n\n'));
  }
}

function describeThread({ branch, messages }: Thread): string {
  const exchanges = toolExchanges(messages);
  const quotes = (length: number, wanted: (message: SourceMessage) => boolean): string[] =>
    messages.filter(wanted).flatMap(({ entry, parts }) => {
      const said = excerpt(textOf(parts.filter(({ type }) => type === 'text')), length);
      return said === '' ? [] : `${said} [${entry}]`;
    });
  const count = messages.length === 1 ? '1 message' : `${messages.length} messages`;

  return [
    `I worked on branch ${branch} (${count}).`,
    section(
      'I was asked',
      MOST.requests,
      quotes(300, ({ role }) => role === 'user'),
    ),
    section(
      'Merged in earlier',
      MOST.summaries,
      quotes(4000, ({ isSummary }) => isSummary),
    ),
    section(
      'What failed',
      MOST.failures,
      describeExchanges(
        exchanges.filter(({ failed }) => failed),
        400,
      ),
    ),
    section(
      'What else I ran',
      MOST.successes,
      describeExchanges(
        exchanges.filter(({ failed }) => !failed),
        160,
      ),
    ),
    section(
      'Where I ended',
      1,
      quotes(1500, ({ role, isSummary }) => role === 'assistant' && !isSummary).slice(-1),
    ),
  ]
    .filter((text) => text !== '')
    .join('\n');
}

/** A call that is repeated with the same result is told once. */
function describeExchanges(exchanges: readonly ToolExchange[], outputLength: number): string[] {
  const told = new Map<string, string>();
  for (const { entry, call, output } of exchanges) {
    const asked = call
      ? `${excerpt(call.name, 80)}(${excerpt(call.input, 200)})`
      : 'An earlier call';
    const answer =
      output === undefined ? 'no result yet' : bothEnds(output, outputLength) || 'no output';
    told.set(`${asked} → ${answer}`, entry);
  }
  return Array.from(told, ([line, entry]) => `${line} [${entry}]`);
}

/** A traceback or a test run says what matters last. */
function bothEnds(text: string, length: number): string {
  if (text.length <= length) return excerpt(text, length);
  const end = text.slice(-length / 2).replace(/^\p{Cs}/u, '');
  return `${excerpt(text, length / 2)} ${excerpt(end, length)}`;
}

/** Keeps the first and the latest lines, and says how many it left out. */
function section(title: string, most: number, lines: readonly string[]): string {
  if (lines.length === 0) return '';
  const kept =
    lines.length <= most
      ? lines
      : [...lines.slice(0, 1), `(${lines.length - most} more)`, ...lines.slice(1 - most)];
  return [`${title}:`, ...kept.map((line) => `- ${line}`)].join('\n');
}
