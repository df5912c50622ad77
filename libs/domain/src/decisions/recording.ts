// Turns new messages into what an event records of them.

import { appendedEntry, entryAmong } from '../appended-entries.js';
import type { Body, BodyRef } from '../bodies.js';
import { entryId, isShown, type Entry } from '../entry.js';
import type { AppendedMessage, BodyIndex, MessageFacts, StateTokens, Told } from '../events.js';
import { placeLine, type LineClaims, type Remark } from '../log-lines.js';
import { withIdsOf } from '../message-ids.js';
import type { Session } from '../session.js';

/** The settings that a line names. Most lines repeat them, so the patch is made only when needed. */
export interface LineSettings {
  readonly told: Told;
  /** They count only on a log's first line. */
  readonly onlyFirst?: true;
  patch(): { readonly body: Body; readonly tokens: StateTokens };
}

export interface NewMessage {
  readonly facts: MessageFacts;
  readonly body: Body;
  readonly id?: string;
  readonly meta?: Body;
  /** These are for a line of a tool's log. */
  readonly claims?: LineClaims;
  readonly settings?: LineSettings;
  /** These are for a line of a file. */
  readonly writtenAt?: number;
  readonly before?: Body;
  readonly after?: Body;
}

export interface Recording {
  readonly messages: readonly AppendedMessage[];
  /** One list for each message. */
  readonly remarks: readonly (readonly Remark[])[];
}

const NOWHERE: BodyRef = { revision: -1, offset: 0, bytes: 0, check: 0 };

function tellsNews({ told, onlyFirst }: LineSettings, { parent, path }: Entry): boolean {
  if (onlyFirst && parent?.path.storedMessages !== 0) return false;
  return Object.entries(told).some(([name, sum]) => path.state?.lines?.told[name] !== sum);
}

export function record(
  session: Session,
  parent: Entry,
  format: string,
  given: readonly NewMessage[],
  attach: (body: Body) => BodyIndex,
): Recording {
  // Each line is placed among the ones before it, so those are tried out as entries.
  const tried: Entry[] = [];
  const entry = entryAmong(session, tried);
  const trial = { branch: parent.branch, stamp: parent.stamp, format, body: () => NOWHERE, entry };
  let ids = session.entriesByMessageId;
  const remarks: (readonly Remark[])[] = [];
  const shared = new Map<string, BodyIndex>();
  const attachOnce = (body: Body): BodyIndex => {
    const at = shared.get(body.sha256) ?? attach(body);
    shared.set(body.sha256, at);
    return at;
  };

  const messages = given.map((message, index): AppendedMessage => {
    const { facts, claims, settings, id, meta, writtenAt, before, after } = message;
    const head = tried.at(-1) ?? parent;
    const placed = claims && placeLine({ head, ids }, facts, claims);
    remarks.push(placed?.remarks ?? []);
    let recorded: AppendedMessage = {
      entry: entryId(session.entries.size + index),
      ...(placed?.facts ?? facts),
      ...placed?.effects,
      id,
      writtenAt,
      body: attach(message.body),
      meta: meta && attach(meta),
      before: before && attachOnce(before),
      after: after && attachOnce(after),
    };
    if (!placed) return recorded;

    let next = appendedEntry(head, recorded, trial);
    const counts = isShown(placed.facts) === isShown(facts) && !placed.remarks.includes('repeat');
    if (settings && counts && tellsNews(settings, next)) {
      const { body, tokens } = settings.patch();
      recorded = { ...recorded, state: { body: attach(body), tokens, told: settings.told } };
      next = appendedEntry(head, recorded, trial);
    }
    tried.push(next);
    ids = withIdsOf(ids, [next]);
    return recorded;
  });
  return { messages, remarks };
}
