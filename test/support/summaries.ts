import { viewOf } from '#formats';
import { summarize } from '#summarizer';
import { call, result } from './messages.js';

/** Builds the summariser's input for one branch, with entries `e1`, `e2`, … A string becomes an earlier summary. */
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

export const used = (name, input, output) => [call('a', name, input), result('a', output)];

/** A stand-in for a model, which always writes the same prose. */
export const writerOf = (prose) => ({ draft: async () => ({ summarizer: 'stand-in', prose }) });

/** Returns the items of the summary's list that has this heading, each with its indented lines. */
export function listIn(summary, heading) {
  const list = new RegExp(`^${heading}.*:((?:\\n(?:- | {4}).*)*)`, 'm').exec(summary)?.[1] ?? '';
  return list.split('\n- ').slice(1);
}
