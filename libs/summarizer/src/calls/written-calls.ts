import type { SourceMessage } from '../summarizer.js';

export function withWrittenCalls(messages: readonly SourceMessage[]): SourceMessage[] {
  const all = [...messages];
  all.forEach((message, at) => {
    const reply = all[at - 1];
    const [said] = reply?.role === 'assistant' && reply.parts.length === 1 ? reply.parts : [];
    const [answer] = message.role === 'user' ? message.parts : [];
    if (!reply || said?.type !== 'text' || answer?.type !== 'text') return;
    const action = /^```\w*\n([^]*?)\n```/m.exec(said.text);
    const result = /^<returncode>(-?\d+)<\/returncode>\s*(?:<output>)?([^]*?)(?:<\/output>)?$/.exec(
      answer.text,
    );
    if (!action || !result) return;
    const id = `written-${reply.entry}`;
    const input = JSON.stringify({ command: action[1] });
    const text = said.text.replace(action[0], '').trim();
    all[at - 1] = {
      ...reply,
      parts: [
        { type: 'text', text },
        { type: 'call', id, name: 'bash', input },
      ],
    };
    const isError = result[1] !== '0';
    const output = `${isError ? `Exit code ${result[1]}\n` : ''}${result[2]?.trim()}`;
    all[at] = {
      ...message,
      role: 'tool',
      parts: [{ type: 'result', ids: [id], isError, parts: [{ type: 'text', text: output }] }],
    };
  });
  return all;
}
