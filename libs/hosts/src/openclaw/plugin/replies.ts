// Which messages are this plugin's commands, and how its answers are written for a chat.

const COMMAND =
  /^\/(checkpoint(?:\s.*)?|session\s+(?:save|load|branch|switch|list|merge)(?:\s.*)?)$/is;

/** The command without its slash. Any other `/session` is OpenClaw's own. */
export function commandIn(text: string): string | undefined {
  const line = COMMAND.exec(text.trim())?.[1];
  // `/checkpoint session …` is an alias of `/session …`. It is needed in a chat with a permission mode,
  // where a plugin gets only the commands that it has registered, and `/session` is not one of them.
  return line
    ?.replace(/^\w+(\s+\w+)?/, (words) => words.toLowerCase())
    .replace(/^checkpoint\s+(?=session\b)/, '');
}

/** In a code block, tables keep their columns, and OpenClaw takes no line of a note for a directive. */
export function forChat(text: string): string {
  if (!/\n|MEDIA:|\[\[|!\[/i.test(text)) return text;
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
