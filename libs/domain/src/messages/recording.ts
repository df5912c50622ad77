// Converts new messages to the form that a `MessagesAppended` event stores.

import type { Session } from '../aggregate/session.js';
import { required } from '../common/problem.js';
import type { AppendedMessage, LineEffects } from '../events/messages.js';
import { entryId, isShown, type Entry } from '../history/entry.js';
import { withIdsOf, type MessageIds } from '../history/message-ids.js';
import type { LineSettings, NewMessage, StatePatch } from '../history/new-message.js';
import { editTarget, placeLine, type LineNotice } from '../tool-logs/log-lines.js';
import { appendedEntry, entryAmong } from './evolve.js';
import type { RecordedBodies } from './recorded-bodies.js';

export interface Recording {
  readonly messages: readonly AppendedMessage[];
  /** What was noticed about each transcript line, such as a rewind or a repeat, in the same order as `messages`. */
  readonly notices: readonly (readonly LineNotice[])[];
}

function changesSettings({ told, onlyFirst }: LineSettings, { parent, path }: Entry): boolean {
  if (onlyFirst && parent?.path.storedMessages !== 0) return false;
  return Object.entries(told).some(
    ([name, checksum]) => path.state?.lines?.told[name] !== checksum,
  );
}

function editMadeBy(
  { claims, replacement }: NewMessage,
  place: { head: Entry; ids: MessageIds },
  bodies: RecordedBodies,
): LineEffects['edits'] {
  const target = claims?.edits && editTarget(place, claims.edits.target);
  if (!target) return undefined;
  if (claims.edits.drops) return { target: target.id };

  const text = bodies.text(required(target.messages[0], 'message').body);
  if (text === undefined) return undefined;
  const made = required(replacement, 'replacement')(text);
  const body = bodies.attach(made.body);
  return { target: target.id, replacement: { ...made.facts, line: undefined, body } };
}

/**
 * The state patch, if any, that gives `entry` the system prompt and tools of a transcript line that continues from `from`.
 * A rewind keeps a state that a caller has changed, so `entry` may still have the system prompt of the abandoned lines.
 */
function promptPatchFor(
  { claims, prompt }: NewMessage,
  from: Entry,
  entry: Entry,
  bodies: RecordedBodies,
): StatePatch | undefined {
  const [base, current] = [from.path.state?.logged, entry.path.state?.logged];
  if (!prompt || (!claims?.instructs && base === current)) return undefined;
  const refs = [base?.system, base?.tools, current?.system, current?.tools];
  const texts = refs.map((ref) => ref && bodies.text(ref));
  if (refs.some((ref, at) => ref && texts[at] === undefined)) return undefined;
  return prompt({ system: texts[0], tools: texts[1] }, { system: texts[2], tools: texts[3] });
}

export function record(
  session: Session,
  parent: Entry,
  format: string,
  given: readonly NewMessage[],
  bodies: RecordedBodies,
): Recording {
  // Where a transcript line belongs depends on the lines before it, so a temporary entry is built for each line.
  const tried: Entry[] = [];
  const entry = entryAmong(session, tried);
  const body = bodies.refTo.bind(bodies);
  const trial = { branch: parent.branch, stamp: parent.stamp, format, body, entry };
  let ids = session.entriesByMessageId;
  const notices: (readonly LineNotice[])[] = [];

  const messages = given.map((message, index): AppendedMessage => {
    const { facts, claims, settings, id, meta, writtenAt, before, after } = message;
    const head = tried.at(-1) ?? parent;
    const placed = claims && placeLine({ head, ids }, facts, claims);
    notices.push(placed?.notices ?? []);
    let recorded: AppendedMessage = {
      entry: entryId(session.entries.size + index),
      ...(placed?.facts ?? facts),
      ...placed?.effects,
      id,
      writtenAt,
      body: bodies.attach(message.body),
      meta: meta && bodies.attach(meta),
      before: before && bodies.attachOnce(before),
      after: after && bodies.attachOnce(after),
    };
    if (!placed) return recorded;

    const isIgnored = placed.notices.includes('repeat') || placed.notices.includes('sidechain');
    const from = recorded.resumes === undefined ? head : entry(recorded.resumes);
    const edits = isIgnored ? undefined : editMadeBy(message, { head: from, ids }, bodies);
    if (edits) recorded = { ...recorded, edits };

    let next = appendedEntry(head, recorded, trial);
    const takesEffect =
      placed.effects.compacts !== undefined ||
      (isShown(placed.facts) === isShown(facts) && !placed.notices.includes('repeat'));
    const changed =
      (takesEffect || edits) && settings && changesSettings(settings, next) ? settings : undefined;
    // A line that only replaces a duplicate or an idle timer-driven prompt is no rewind, so the current system prompt stays.
    const prompted = recorded.replaces ? head : from;
    const prompt = isIgnored ? undefined : promptPatchFor(message, prompted, next, bodies);
    const patch = changed?.patch(prompt) ?? prompt;
    if (patch) {
      const state = {
        body: bodies.attach(patch.body),
        tokens: patch.tokens,
        told: changed?.told ?? {},
      };
      recorded = { ...recorded, state };
      next = appendedEntry(head, recorded, trial);
    }
    tried.push(next);
    ids = withIdsOf(ids, [next]);
    return recorded;
  });
  bodies.checkLoaded();
  return { messages, notices };
}
