import {
  bodyKey,
  LIMITS,
  Problem,
  writableBranch,
  type BranchTarget,
  type Entry,
  type NewState,
  type Session,
} from '#domain';
import { applyMergePatches } from '#json';
import type { BodyReader } from '#session-store';

const MAX_MEASUREMENTS = 10;

/** Thrown from a decision, which may not read bodies, when the state at `head` has to be read. */
class NotMeasured extends Problem {
  constructor(
    readonly session: Session,
    readonly head: Entry,
  ) {
    super('unavailable', 'The state kept changing while its size was checked. Try again.');
  }
}

const versionAt = ({ path: { state } }: Entry): string | undefined => state && bodyKey(state.body);

/** Keeps one patch from taking a state past its limit, whatever other writers do at the same time. */
export class StateSizeCheck {
  private measured?: { version: string | undefined; before: number; after: number };

  constructor(
    private readonly bodies: BodyReader,
    private readonly change: NewState,
  ) {}

  /** Call this in the decision, so that it checks the very state that the patch is applied to. */
  check(session: Session, target: BranchTarget): void {
    if (this.change.mode === 'replace' || !session.details) return;
    const { head } = writableBranch(session, target).move;
    const most = this.bodies.mostBytesOfState(session, head) + this.change.body.bytes;
    if (most <= LIMITS.stateBytes) return;
    if (!this.measured || this.measured.version !== versionAt(head))
      throw new NotMeasured(session, head);

    // A state that is over the limit already, such as one from a bundle, may still be changed if it does not grow.
    const { before, after } = this.measured;
    if (after <= Math.max(LIMITS.stateBytes, before)) return;
    throw new Problem(
      'too_large',
      `The state would be over ${LIMITS.stateBytes / 2 ** 20} MiB after this patch. Remove keys by setting them to null, or store large data elsewhere.`,
      { field: 'state' },
    );
  }

  /** Runs the command, and runs it again whenever `check` needed the exact size. */
  async measuringAsNeeded<Result>(command: () => Promise<Result>): Promise<Result> {
    for (let measurements = 0; ; measurements++) {
      try {
        return await command();
      } catch (error) {
        if (!(error instanceof NotMeasured) || measurements === MAX_MEASUREMENTS) throw error;
        const before = Buffer.from(await this.bodies.stateAt(error.session, error.head));
        const after = await applyMergePatches(before, [this.change.body.content]);
        const version = versionAt(error.head);
        this.measured = { version, before: before.length, after: after.length };
      }
    }
  }
}
