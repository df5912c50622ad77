import type { Imported } from '#client';
import { findCodec } from '#formats';
import { colors, counted, plain } from '#terminal';

/** Returns the noun for the imported items in a summary. In an agent's transcript file, not every line is a message. */
function nounOf(format: string): string {
  const { log, document } = findCodec(format) ?? {};
  if (!log) return 'message';
  return document ? 'record' : 'line';
}

/** Prints each distinct note once, with all the line numbers that it applies to. */
function noteLines({ notes, moreNotes }: Imported['report']): string[] {
  const places = new Map<string, string[]>();
  for (const { line, lastLine, detail } of notes) {
    const place = line === lastLine ? `${line}` : `${line}-${lastLine}`;
    if (!places.get(detail)?.push(place)) places.set(detail, [place]);
  }
  const lines = Array.from(places, ([detail, all]) => {
    const list = all.join(', ');
    return `  ${/\D/.test(list) ? 'Lines' : 'Line'} ${list}: ${plain(detail)}`;
  });
  return moreNotes > 0 ? [...lines, `  And ${counted(moreNotes, 'more line')}.`] : lines;
}

function renderBundle(
  key: string,
  {
    events,
    addedEvents,
    hash,
    unclaimedEffects,
    heldEffects = [],
  }: NonNullable<Imported['bundle']>,
): string[] {
  const alreadyStored = events - addedEvents;
  const claimable = unclaimedEffects.length - heldEffects.length;
  return [
    `Imported ${counted(addedEvents, 'event')} into session ${colors.bold(plain(key))}. The bundle's last has the hash ${hash}.`,
    alreadyStored > 0 && `The session already had the first ${counted(alreadyStored, 'event')}.`,
    heldEffects.length > 0 &&
      `It has ${counted(heldEffects.length, 'unclaimed effect')} on hold, which no worker can claim here. If the session has moved here for good, import the bundle again with --effects keep.`,
    claimable > 0 &&
      colors.yellow(
        `It has ${counted(claimable, 'unclaimed effect')}, which workers can claim here, whatever has happened where the bundle was made: anabranch effect list`,
      ),
  ].filter((line) => line !== false);
}

export function renderImport(
  key: string,
  { format, branch, head, report, bundle }: Imported,
): string[] {
  if (bundle) return renderBundle(key, bundle);
  const noun = nounOf(format);
  const alreadyStored = report.messages - report.added;
  const bookkeeping = Object.entries(report.bookkeeping).map(([type, count]) => `${count} ${type}`);
  return [
    `Imported ${counted(report.added, noun)} (${format}) into session ${colors.bold(plain(key))}: ${plain(branch)} is at ${head}.`,
    alreadyStored > 0 && `The session already had the first ${counted(alreadyStored, noun)}.`,
    report.forked &&
      `The file differs from what the session had, so it went to the new branch ${plain(branch)}.`,
    report.branches !== undefined &&
      `Its other versions are on ${plain(report.branches.join(', '))}.`,
    report.stateChanged &&
      "The file's model, system prompt, tools and settings are the branch's state.",
    report.ignoredFields.length > 0 && `Not stored: ${plain(report.ignoredFields.join(', '))}.`,
    bookkeeping.length > 0 && `  Stored, but no messages: ${plain(bookkeeping.join(', '))}.`,
    ...noteLines(report),
  ].filter((line) => line !== false);
}
