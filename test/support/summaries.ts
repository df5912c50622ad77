import { viewOf } from '#formats';
import { summarize } from '#summarizer';

/** Its entries are `e1`, `e2`, … A text stands for an earlier summary. */
export const thread = (messages, { branch = 'b', format = 'openai-chat' } = {}) => ({
  branch,
  messages: messages.map((message, at) => {
    const isSummary = typeof message === 'string';
    const view = viewOf(format, isSummary ? { role: 'assistant', content: message } : message);
    return { ...view, entry: `e${at + 1}`, isSummary };
  }),
});

export function summaryOf(messages, { summarizer, run, ...rest } = {}) {
  const request = {
    purpose: 'merge',
    threads: [thread(messages)],
    maxTokens: 3000,
    mayCite: () => true,
    ...rest,
  };
  return summarize(summarizer, request, { signal: new AbortController().signal, ...run });
}
