// Recognises this plugin's commands, and formats their output for a chat.

const COMMAND =
  /^\/(checkpoint(?:\s.*)?|session\s+(?:save|load|branch|switch|list|merge|search|show)(?:\s.*)?)$/is;

/** Returns the command without its slash, or undefined for any other text, including OpenClaw's own `/session`. */
export function commandIn(text: string): string | undefined {
  const line = COMMAND.exec(text.trim())?.[1];
  // `/checkpoint session …` is an alias of `/session …`. It is needed in a chat with a permission mode,
  // where a plugin gets only the commands that it has registered, and `/session` is not one of them.
  return line
    ?.replace(/^\w+(\s+\w+)?/, (words) => words.toLowerCase())
    .replace(/^checkpoint\s+(?=session\b)/, '');
}

/** Wraps text in a code block if it has several lines, or markup that OpenClaw would act on, such as `MEDIA:`. */
export function forChat(text: string): string {
  if (!/\n|MEDIA:|\[\[|!\[/i.test(text)) return text;
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
