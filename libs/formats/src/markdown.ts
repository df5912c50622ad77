// Briefings and digests for an agent to read. A user's text is always in an indented block or a code
// span, which Markdown shows as it is.

interface Briefing {
  readonly session: string;
  readonly name: string;
  readonly entry: string;
  readonly branch: string;
  readonly actor: { readonly id: string };
  readonly time: string;
  readonly task: unknown;
  readonly progress: unknown;
  readonly blockers: unknown;
  readonly decisions: unknown;
  readonly nextAction: unknown;
  readonly context: unknown;
  readonly files: readonly { readonly path: string }[];
  readonly quoted: boolean;
  readonly openToolCalls: readonly { readonly id: string; readonly name: string }[];
  readonly entriesSince: number;
}

function span(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  return longest === 0 ? fence + text + fence : `${fence} ${text} ${fence}`;
}

const asText = (value: unknown): string =>
  typeof value === 'string' ? value : JSON.stringify(value);

function section(heading: string, note: unknown): string[] {
  const text = Array.isArray(note)
    ? note.map((item) => `- ${asText(item)}`).join('\n')
    : asText(note ?? '');
  if (text.trim() === '') return [];
  return [
    `## ${heading}`,
    text
      .trimEnd()
      .split(/\r\n|[\r\n]/)
      .map((line) => `    ${line}`)
      .join('\n'),
  ];
}

export function briefingMarkdown(briefing: Briefing): string {
  const { session, name, entry, branch, actor, time, entriesSince } = briefing;
  const since = entriesSince === 1 ? '1 entry' : `${entriesSince} entries`;
  return [
    `# Checkpoint ${span(name)} of ${span(session)}`,
    [
      `Saved at ${entry} of ${span(branch)} by ${span(actor.id)}, ${time}.`,
      ...(entriesSince > 0 ? [`That branch has ${since} that the checkpoint does not.`] : []),
      ...(briefing.quoted
        ? ['It has no notes, so what follows is quoted from the transcript.']
        : []),
    ].join('\n'),
    ...section('Task', briefing.task),
    ...section('Progress', briefing.progress),
    ...section('Blockers', briefing.blockers),
    ...section('Decisions', briefing.decisions),
    ...section('Context', briefing.context),
    ...section(
      'Files',
      briefing.files.map(({ path }) => path),
    ),
    ...section(
      'Calls without a result',
      briefing.openToolCalls.map((call) => `${call.name} (${call.id})`),
    ),
    ...section('Next action', briefing.nextAction),
  ].join('\n\n');
}

export function digestMarkdown(digested: {
  readonly session: string;
  readonly title: string | null;
  readonly branch: string;
  readonly head: string;
  readonly activeAt: string;
  readonly digest?: string;
  readonly summarizer?: string;
  readonly unmerged: readonly { readonly branch: string }[];
}): string {
  const { session, title, branch, head, activeAt, digest, summarizer = '' } = digested;
  return [
    `# Session ${span(session)}`,
    `Last active ${activeAt}, with ${span(branch)} at ${head}. Digest by ${span(summarizer)}.`,
    ...section('Title', title),
    ...section('Digest', digest),
    ...section(
      'Branches with work that is not merged',
      digested.unmerged.map((other) => other.branch),
    ),
  ].join('\n\n');
}
