// Decides what an erasure removes from events' headers: titles, labels, checksums of content, and request digests.

import { branchOf, type Session } from '#domain';
import { annexOf, chainHash, isSalted, withoutTitles, type StoredEvent } from '#session-store';
import type { ErasurePart } from './erasure-part.js';
import type { ErasureTarget } from './erasure-target.js';

/** Whether a command's request had text that its events do not have, so that nothing shows what its digest covers. */
const hadUnstoredText = ({ event: { type, data } }: StoredEvent): boolean =>
  type === 'TranscriptImported' || (type === 'MessagesAppended' && data.skipped !== undefined);

export class HeaderErasure {
  private isCommandChanged = false;

  constructor(
    private readonly target: ErasureTarget,
    private readonly part: ErasurePart,
    /** The hash of the event before the next one. */
    private previousHash: string,
  ) {}

  /** Call this for each event, in order. `hasChangedBody` says whether one of the event's bodies is erased. */
  add(session: Session, stored: StoredEvent, hasChangedBody: boolean): void {
    const { event, frame, envelope } = stored;
    const { revision } = event;
    const erased = session.erased?.headers.get(revision);
    const hasTitle = !erased?.annex && this.addTitle(stored);
    // The checksums in an envelope of storage format 1 stay. They are of whole messages, and those are erased whole.
    const hasChecksums =
      hasChangedBody && !erased?.annex && event.type === 'MessagesAppended' && frame.annex;
    this.isCommandChanged ||= hasChangedBody || hasTitle || hadUnstoredText(stored);

    if (hasTitle && !isSalted(event)) {
      const rehashed = chainHash(this.previousHash, withoutTitles(envelope));
      this.part.headers.set(revision, { revision, annex: true, rehashed });
    } else if (hasTitle || hasChecksums) {
      this.part.headers.set(revision, { revision, annex: true });
    } else if (this.isCommandChanged && frame.digest !== undefined && !erased) {
      this.part.headers.set(revision, { revision });
    }
    if (event.end) this.isCommandChanged = false;
    this.previousHash = stored.hash;
  }

  private addTitle({ event }: StoredEvent): boolean {
    const { title, labels = [], logTitle } = annexOf(event) ?? {};
    const { target } = this;
    const titles = [title, logTitle].filter((one) => one !== undefined);
    const labelTexts = Array.isArray(labels) ? (labels as string[]) : Object.entries(labels).flat();
    const isClean =
      titles.every((one) => target.withoutQuote(one) === one) &&
      labelTexts.every((one) => target.withoutText(one) === one);
    if (isClean) return false;

    const branch = event.type === 'TranscriptImported' ? undefined : branchOf(event);
    this.part.addFinding({ kind: 'title', revision: event.revision, branch });
    if (branch === undefined) this.part.retitlesSession = true;
    else this.part.retitledBranches.add(branch);
    return true;
  }
}
