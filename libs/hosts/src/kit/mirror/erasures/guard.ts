// Keeps erased text out of the store. The host's transcript still has that text, and later lines may repeat it: Claude Code
// logs the last prompt again at exit, Codex copies prompts into a compaction, and the model can quote anything.
// The text is never written down here. The link records only where the transcript has it.

import type { BranchInfo, Entry } from '#client';
import { jsonIn, listIn, stringsIn, TextEraser } from '#formats';
import { all, pagesOf, plain } from '#terminal';
import type { Step } from '../../conversation.js';
import { ignoreUnknownRef } from '../../errors.js';
import type { ErasedPlace, Link } from '../../state/links.js';
import type { Mirror } from '../mirror.js';
import { erasureIn, saidIn, textsErasedFrom, withoutTexts, type Erasure } from './erased-texts.js';
import { changedStrings } from './markers.js';
import { originalsOf, transcriptLines, type TranscriptLine } from './originals.js';

/** Each entry off the conversation's path takes a request. One entry is enough to tell a text, so only so many are read. */
const MAX_OFF_PATH = 50;

const linesOf = ({ host, conversation }: Mirror): AsyncIterable<TranscriptLine> =>
  transcriptLines(host, conversation.stepsAfter(undefined));

/** Yields the entries on the path to the last one that the conversation stored. */
async function* storedPath(mirror: Mirror): AsyncGenerator<Entry> {
  const { session, head: ref } = mirror.current();
  for await (const { items } of pagesOf({}, (page) => session.history({ ...page, ref })))
    yield* items;
}

async function erasedMessages(mirror: Mirror, erasures: readonly Erasure[]): Promise<Entry[]> {
  const missing = new Set(erasures.flatMap(({ entries }) => [...entries]));
  if (missing.size === 0) return [];
  const found: Entry[] = [];
  for await (const entry of storedPath(mirror)) if (missing.delete(entry.id)) found.push(entry);
  // The transcript may also have lines that a rewind has left, or that a merge has copied from another branch.
  for (const { entries, isByText } of erasures) {
    const offPath = [...entries].filter((id) => missing.has(id));
    for (const id of isByText ? offPath.slice(-MAX_OFF_PATH) : offPath) {
      missing.delete(id);
      const entry = await mirror.current().session.entry(id).catch(ignoreUnknownRef);
      if (entry) found.push(entry);
    }
  }
  // A marker in a summary may stand for a shortened quote, which is not the erased text.
  return found.filter(({ kind }) => kind === 'message');
}

function placeOf(text: string, { id, record }: TranscriptLine): ErasedPlace | undefined {
  for (const [index, string] of [...stringsIn(record)].entries()) {
    const start = string.indexOf(text);
    if (start !== -1)
      return { line: id, string: index, length: string.length, start, end: start + text.length };
  }
  return undefined;
}

/** Reads the texts at the link's places. A place is passed over if the host has changed or removed its line. */
async function knownTexts(mirror: Mirror): Promise<Set<string>> {
  const texts = new Set<string>();
  const unread = new Map<string, ErasedPlace[]>();
  for (const place of mirror.link?.erased ?? [])
    unread.set(place.line, [...(unread.get(place.line) ?? []), place]);
  if (unread.size === 0) return texts;
  for await (const { id, record } of linesOf(mirror)) {
    for (const { string, length, start, end } of unread.get(id) ?? []) {
      const value = [...stringsIn(record)][string];
      if (value?.length === length) texts.add(value.slice(start, end));
    }
    if (unread.delete(id) && unread.size === 0) break;
  }
  return texts;
}

const erasersOf = (texts: Iterable<string>): TextEraser[] =>
  [...texts].map((text) => new TextEraser(text));

/** Leaves out the texts that a stored line still has. Those were not erased as such, so a new line may have them too. */
async function withoutStored(
  mirror: Mirror,
  places: ReadonlyMap<string, ErasedPlace>,
): Promise<ErasedPlace[]> {
  if (places.size === 0) return [];
  let gone = [...places].map(([text, place]) => ({ eraser: new TextEraser(text), place }));
  for await (const { message = null } of storedPath(mirror)) {
    const json = JSON.stringify(message);
    gone = gone.filter(({ eraser }) => !eraser.erase(json, mirror.host.name)?.count);
  }
  return gone.map(({ place }) => place);
}

/** Finds where the transcript has the texts of these erasures. Returns undefined if it has none of the erased lines. */
async function newPlaces(
  mirror: Mirror,
  erasures: readonly Erasure[],
): Promise<ErasedPlace[] | undefined> {
  const messages = await erasedMessages(mirror, erasures);
  if (messages.length === 0) return undefined;
  const pairs = (await originalsOf(mirror.host, messages, linesOf(mirror))).filter(
    ([{ message }, { record }]) => !changedStrings(record, message).next().done,
  );
  if (pairs.length === 0) return undefined;

  const format = mirror.host.name;
  const earlier = await knownTexts(mirror);
  const known = erasersOf(earlier);
  const places = new Map<string, ErasedPlace>();
  for (const [{ id, message: stored }, original] of pairs) {
    const own = erasures.filter(({ entries }) => entries.has(id));
    const texts = own.some((erasure) => erasure.isWhole(id))
      ? saidIn(original, format)
      : textsErasedFrom({ original, stored, format, erasures: own, known });
    for (const text of texts) {
      const place = earlier.has(text) || places.has(text) ? undefined : placeOf(text, original);
      if (place) places.set(text, place);
    }
  }
  return withoutStored(mirror, places);
}

/**
 * Records where the transcript has the texts of the session's new erasures, and tells the user. The erasures of every
 * branch count, because a restore may have taken the conversation's lines off its own.
 */
export async function noteErasures(mirror: Mirror, link: Link, now: BranchInfo): Promise<void> {
  const { branch, erasuresReadThrough: after = link.version } = link;
  const session = mirror.client.session(link.key);
  const events = await all((page) => session.log({ ...page, type: 'BodiesErased', after }));
  const erasuresReadThrough = Math.max(after, now.version, events.at(-1)?.revision ?? 0);
  const places = await newPlaces(mirror, events.map(erasureIn));
  const isOnBranch = events.some(({ data }) => listIn(data.branches).includes(branch));
  if (!places && !isOnBranch) {
    if (erasuresReadThrough !== link.erasuresReadThrough)
      await mirror.updateLink({ erasuresReadThrough });
    return;
  }
  const erased = [...(link.erased ?? []), ...(places ?? [])];
  await mirror.updateLink({ erased, erasuresReadThrough, missed: link.missed ?? branch });
  const from = isOnBranch ? plain(branch) : 'the session';
  const load = mirror.withPrefix(`session switch ${plain(branch)}`);
  mirror.notices.push(
    `Text was erased from ${from}, but this conversation's own transcript still has it. To go on without it: ${load}`,
  );
}

/** Passes on a transcript's new steps, with `[erased]` in place of any text that has been erased from its earlier lines. */
export async function* withoutErasedText(
  mirror: Mirror,
  steps: AsyncIterable<Step>,
): AsyncGenerator<Step> {
  let erasers: TextEraser[] | undefined;
  for await (const step of steps) {
    if (!mirror.link?.erased?.length || !('text' in step)) {
      yield step;
      continue;
    }
    // Longer texts go first, since a message that was erased whole may hold a text that was erased before.
    erasers ??= erasersOf([...(await knownTexts(mirror))].sort((a, b) => b.length - a.length));
    const text =
      jsonIn(step.text) === undefined
        ? erasers.reduce((rest, eraser) => eraser.inPlainText(rest), step.text)
        : withoutTexts(step.text, erasers, mirror.host.name);
    yield { ...step, text };
  }
}
