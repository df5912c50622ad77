// Builds the user messages that pi sends for a summary, or for a shell command that the user ran.

import { stringAt } from '../core/checks.js';
import { stringIn, type Fields } from '../core/fields.js';
import { userMessage, type MessageView } from '../core/view.js';

/** Builds a summary message. People see `summary` under a short `label`, while a provider gets pi's full wording, `sent`. */
const summaryView = (label: string, summary: string, sent: string): MessageView => ({
  ...userMessage(`${label}:\n\n${summary}`),
  steps: [userMessage(sent)],
});

export function compactionSummaryView(fields: Fields, at: string): MessageView {
  const summary = stringAt(fields.summary, `${at}.summary`);
  const sent = `The conversation history before this point was compacted into the following summary:\n\n<summary>\n${summary}\n</summary>`;
  return summaryView('A summary of our conversation so far', summary, sent);
}

export function branchSummaryView(fields: Fields, at: string): MessageView {
  const summary = stringAt(fields.summary, `${at}.summary`);
  const sent = `The following is a summary of a branch that this conversation came back from:\n\n<summary>\n${summary}</summary>`;
  return summaryView('A summary of a branch that we have left', summary, sent);
}

function endOf({ cancelled, exitCode }: Fields): string[] {
  if (cancelled) return ['(command cancelled)'];
  const failed = typeof exitCode === 'number' && exitCode !== 0;
  return failed ? [`Command exited with code ${exitCode}`] : [];
}

function truncationOf({ truncated, fullOutputPath, fullOutputError }: Fields): string[] {
  if (!truncated) return [];
  const [path, error] = [stringIn(fullOutputPath), stringIn(fullOutputError)];
  if (path) return [`[Output truncated. Full output: ${path}]`];
  return [`[Output truncated${error ? `. Could not save the full output: ${error}` : ''}]`];
}

export function shellCommandView(message: Fields, at: string): MessageView {
  const output = stringIn(message.output);
  const shown = output ? ['```', output, '```'] : ['(no output)'];
  const run = [`Ran \`${stringAt(message.command, `${at}.command`)}\``, ...shown].join('\n');
  return userMessage([run, ...endOf(message), ...truncationOf(message)].join('\n\n'));
}
