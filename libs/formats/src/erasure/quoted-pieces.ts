// Summaries and titles quote messages in a shortened form, so they can hold most of a secret without holding all of it.

/** A shorter piece says little about the text, and could be the start of an ordinary word. */
const SHORTEST_CUT = 6;
const SHORTEST_LINE = 16;

const oneLine = (text: string): string => text.replaceAll(/\s+/g, ' ').trim();

export function* stringsIn(value: unknown): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (typeof value === 'object' && value !== null)
    for (const member of Object.values(value)) yield* stringsIn(member);
}

/** The longest start of `text` that `before` ends with. */
function cutStart(text: string, before: string): string | undefined {
  const opening = text.slice(0, SHORTEST_CUT);
  const tail = before.slice(-text.length);
  for (let at = tail.indexOf(opening); at !== -1; at = tail.indexOf(opening, at + 1))
    if (text.startsWith(tail.slice(at))) return tail.slice(at);
  return undefined;
}

/** The longest end of `text` that `after` starts with. */
function cutEnd(text: string, after: string): string | undefined {
  const ending = text.slice(-SHORTEST_CUT);
  const head = after.slice(0, text.length);
  for (
    let at = head.lastIndexOf(ending);
    at !== -1;
    at = at > 0 ? head.lastIndexOf(ending, at - 1) : -1
  )
    if (text.endsWith(head.slice(0, at + ending.length))) return head.slice(0, at + ending.length);
  return undefined;
}

/**
 * Returns the pieces of a text that the strings in `value` have, longest first: the text on one line, its start or its
 * end beside an ellipsis (with that ellipsis), and its long lines and sentences.
 */
export function quotedPieces(text: string, value: unknown): string[] {
  const lines = text.split('\n').map(oneLine).filter(Boolean);
  // A summary joins the lines of a command with ` ⏎ `, and shows a tool's other arguments as JSON.
  const forms = [
    ...new Set([text, lines.join(' '), lines.join(' ⏎ '), JSON.stringify(text).slice(1, -1)]),
  ].filter(({ length }) => length > SHORTEST_CUT);
  const sentences = lines.flatMap((line) => line.split(/(?<=[.!?]) |(?<=[。！？])/));
  const wholePieces = [
    ...forms,
    ...[...lines, ...sentences].filter(({ length }) => length >= SHORTEST_LINE),
  ];
  const pieces = new Set<string>();
  for (const string of stringsIn(value)) {
    for (const piece of wholePieces) if (string.includes(piece)) pieces.add(piece);
    const parts = string.split(/( ?… ?)/);
    for (let at = 1; at < parts.length; at += 2) {
      const [before = '', gap = '', after = ''] = parts.slice(at - 1, at + 2);
      for (const form of forms) {
        const [start, end] = [cutStart(form, before), cutEnd(form, after)];
        if (start !== undefined) pieces.add(start + gap.trimEnd());
        if (end !== undefined) pieces.add(gap.trimStart() + end);
        if (start !== undefined && end !== undefined) pieces.add(start + gap + end);
      }
    }
  }
  return [...pieces].sort((a, b) => b.length - a.length);
}
