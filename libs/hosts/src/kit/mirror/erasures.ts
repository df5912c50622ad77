// Keeps erased text out of the store. The host's transcript still has that text, and later lines may repeat it: Claude Code
// logs the last prompt again at exit, Codex copies prompts into a compaction, and the model can quote anything.
// The text is never written down here. It is worked out again from the erased lines and their originals in the transcript.

import type { BranchInfo } from '#client';
import { ERASED, fieldsIn, isFields, jsonIn, listIn, TextEraser, textOf, viewOf } from '#formats';
import { all, plain } from '#terminal';
import type { Step } from '../conversation.js';
import type { Link } from '../state/links.js';
import { recordIn } from './log-file.js';
import type { Mirror } from './mirror.js';

type ErasedLine = NonNullable<Link['erased']>[number];

/** How many of an erasure's entries are compared with the transcript. One is enough to tell a text. */
const MAX_ENTRIES = 50;
/** A message that was erased whole may have been "ok", which must not be erased from later lines. */
const MIN_WHOLE_LENGTH = 24;

/** Records the erasures that have changed the branch since the conversation last wrote to it, and tells the user. */
export async function noteErasures(mirror: Mirror, link: Link, now: BranchInfo): Promise<void> {
  const after = Math.max(link.version, link.erasedAt ?? 0);
  // An erasure starts a new epoch.
  if (now.epoch <= after) return;
  const { branch } = link;
  const session = mirror.client.session(link.key);
  const events = await all((page) => session.log({ ...page, type: 'BodiesErased', branch, after }));
  if (events.length === 0) return;
  const lines = new Map(link.erased?.map((line) => [line.entry, line]));
  for (const { data } of events) {
    for (const entry of listIn(data.entries).slice(-MAX_ENTRIES).map(String))
      lines.set(entry, { entry, isWhole: data.by === 'entries' || !!lines.get(entry)?.isWhole });
  }
  const erasedAt = events.at(-1)?.revision;
  await mirror.updateLink({ erased: [...lines.values()], erasedAt, missed: link.missed ?? branch });
  const load = mirror.withPrefix(`session switch ${plain(branch)}`);
  mirror.notices.push(
    `Text was erased from ${plain(branch)}, but this conversation's own transcript still has it. To go on without it: ${load}`,
  );
}

/** Returns what stood in place of each marker, or nothing if the markers can be lined up with the original in several ways. */
export function textsBehindMarkers(original: string, erased: string): string[] {
  const [first = '', ...between] = erased.split(ERASED);
  const last = between.pop();
  if (last === undefined || !original.startsWith(first) || !original.endsWith(last)) return [];
  const inner = original.slice(first.length, original.length - last.length);
  const texts: string[] = [];
  let start = 0;
  for (const piece of between) {
    const at = inner.indexOf(piece, start + 1);
    if (at === -1) return [];
    texts.push(inner.slice(start, at));
    start = at + piece.length;
  }
  texts.push(inner.slice(start));

  let end = inner.length;
  for (const [index, piece] of [...between.entries()].reverse()) {
    const at = inner.lastIndexOf(piece, end - piece.length - 1);
    if (end - at - piece.length !== texts[index + 1]?.length) return [];
    end = at;
  }
  return texts.filter((text) => text.trim() !== '' && text !== ERASED);
}

/** Yields the strings that are at the same place in two JSON values, and differ. */
function* changedStrings(original: unknown, erased: unknown): Generator<[string, string]> {
  if (typeof original === 'string' && typeof erased === 'string') {
    if (original !== erased) yield [original, erased];
  } else if (Array.isArray(original) && Array.isArray(erased)) {
    if (original.length !== erased.length) return;
    for (const [at, value] of original.entries()) yield* changedStrings(value, erased[at]);
  } else if (isFields(original) && isFields(erased)) {
    for (const [name, value] of Object.entries(original))
      yield* changedStrings(value, erased[name]);
  }
}

function textsIn(original: unknown, erased: unknown, format: string, isWhole: boolean): string[] {
  const said = textOf(viewOf(format, original)?.parts ?? []);
  return [...changedStrings(original, erased)].flatMap(([before, after]) => {
    if (after !== ERASED) return isWhole ? [] : textsBehindMarkers(before, after);
    // An erasure also replaces strings that only belong with the text, such as a signature.
    return said.includes(before) && before.length >= (isWhole ? MIN_WHOLE_LENGTH : 1) ? before : [];
  });
}

/** Works out the erased texts, and shortens the link's list to the lines that are needed for that. */
async function erasedTexts(mirror: Mirror, lines: readonly ErasedLine[]): Promise<Set<string>> {
  const { host, conversation } = mirror;
  const keyOf = (line: unknown): string => {
    const record = fieldsIn(line);
    return JSON.stringify(host.idOf(record) ?? [record.type, record.timestamp, record.ordinal]);
  };
  const stored = new Map<string, ErasedLine & { message: unknown }>();
  for (const line of lines) {
    const { message } = await mirror.current().session.entry(line.entry);
    stored.set(keyOf(message), { ...line, message });
  }

  const [texts, needed] = [new Set<string>(), new Array<ErasedLine>()];
  for await (const step of conversation.stepsAfter(undefined)) {
    const original = 'text' in step ? recordIn(step.text) : undefined;
    const found = original && stored.get(keyOf(original));
    if (!found) continue;
    const { entry, isWhole, message } = found;
    const known = texts.size;
    for (const text of textsIn(original, message, host.name, isWhole)) texts.add(text);
    if (texts.size > known) needed.push({ entry, isWhole });
    stored.delete(keyOf(original));
    if (stored.size === 0) break;
  }
  await mirror.updateLink({ erased: needed });
  return texts;
}

/** Passes on a transcript's new steps, with `[erased]` in place of any text that has been erased from its earlier lines. */
export async function* withoutErasedText(
  mirror: Mirror,
  steps: AsyncIterable<Step>,
): AsyncGenerator<Step> {
  const lines = mirror.link?.erased ?? [];
  let erasers: TextEraser[] | undefined;
  for await (const step of steps) {
    if (lines.length === 0 || !('text' in step)) {
      yield step;
      continue;
    }
    erasers ??= [...(await erasedTexts(mirror, lines))].map((text) => new TextEraser(text));
    const isJson = jsonIn(step.text) !== undefined;
    const text = erasers.reduce(
      (line, eraser) =>
        isJson ? (eraser.erase(line, mirror.host.name)?.json ?? line) : eraser.inPlainText(line),
      step.text,
    );
    yield { ...step, text };
  }
}
