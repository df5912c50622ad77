// Finds how much of a file a session holds already, so that importing again adds nothing twice.

import {
  branchNamed,
  importBranches,
  isBodyOf,
  required,
  storedMessages,
  type BodyRef,
  type Import,
  type PlacedMessage,
  type Session,
} from '#domain';
import { stateChanges, withRequestState, type Transcript } from '#formats';
import { compact } from '#json';
import { bodyOf, EMPTY_STATE, type SessionRepository } from '#repository';
import { newState } from '../messages/new-messages.js';
import { firstPage } from './pages.js';

export interface Placement extends Pick<
  Import,
  'continues' | 'comparedWith' | 'divergesAfter' | 'state'
> {
  /** How many of the file's messages are there. */
  readonly shared: number;
}

export class ImportPlacer {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly session: Session,
    private readonly file: Transcript,
  ) {}

  async place(branch: string | undefined): Promise<Placement> {
    const asked = await this.compare(branch);
    if (asked.divergesAfter === undefined) return asked;
    let nearest = asked;
    for (const { name } of importBranches(this.session)) {
      const earlier = { ...(await this.compare(name)), continues: name };
      const isAsNear = earlier.shared >= nearest.shared;
      if (isAsNear && earlier.divergesAfter === undefined) return earlier;
      if (earlier.shared > nearest.shared) nearest = earlier;
    }
    return nearest;
  }

  private async compare(branch: string | undefined): Promise<Placement> {
    const { session, file } = this;
    const move = session.details && branchNamed(session, branch).move;
    const stored = move ? storedMessages(move.head, {}) : [];
    const { alike, differs } = await this.overlap(stored);
    const parting = differs ? stored[alike]?.entry : undefined;
    const base = parting ? parting.parent : move?.head;

    const before = base && file.state ? await this.sessions.stateAt(session, base) : EMPTY_STATE;
    const after = file.state === undefined ? before : withRequestState(before, file.state);
    const changes = stateChanges(before, after).length > 0;
    return {
      shared: parting ? required(base, 'parent').path.storedMessages : alike,
      continues: undefined,
      comparedWith: move?.stamp.revision,
      divergesAfter: parting && base?.id,
      state: changes ? { ...newState('replace', after), imported: true } : undefined,
    };
  }

  /** Digests settle most. Bodies are read only for a file that was saved with other white space. */
  private async overlap(
    stored: readonly PlacedMessage[],
  ): Promise<{ alike: number; differs: boolean }> {
    let loaded = new Map<BodyRef, string | undefined>();
    let alike = 0;
    for await (const { text } of this.file.records()) {
      const ref = stored[alike]?.message.body;
      if (!ref) break;
      if (!isBodyOf(ref, bodyOf(text))) {
        if (!loaded.has(ref)) loaded = await this.load(firstPage(stored, alike));
        if (compact(loaded.get(ref) ?? '') !== compact(text)) return { alike, differs: true };
      }
      alike++;
    }
    return { alike, differs: false };
  }

  private async load(page: readonly PlacedMessage[]): Promise<Map<BodyRef, string | undefined>> {
    const refs = page.map(({ message }) => message.body);
    const texts = await this.sessions.texts(this.session, refs);
    return new Map(refs.map((ref, at) => [ref, texts[at]]));
  }
}
