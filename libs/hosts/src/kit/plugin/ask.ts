import type { Reply, Request } from '../protocol.js';

/** Sends a prompt to the conversation's model, and returns the answer. */
export type Complete = (prompt: string) => Promise<string>;

/** Runs a command, and has the model write a summary whenever the reply asks for one. */
export async function runCommand(
  send: (summary?: Request['summary']) => Promise<Reply>,
  complete: Complete,
): Promise<Reply> {
  let reply = await send();
  const notices: string[] = [];
  const withNotices = (text: string): string => [...notices, text].filter(Boolean).join('\n');
  while (reply.ask) {
    notices.push(reply.text);
    const { source, attempt, prompts } = reply.ask;
    const parts: string[] = [];
    try {
      for (const prompt of prompts) parts.push(await complete(prompt));
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      return {
        text: withNotices(`The model wrote no summary (${reason}), so nothing was merged.`),
        failed: true,
      };
    }
    reply = await send({ source, attempt, text: parts.join('\n\n') });
  }
  return { ...reply, text: withNotices(reply.text) };
}
