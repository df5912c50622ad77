import { BodiesNeeded, type Change } from '../aggregate/change.js';
import { bodyKey, type Body, type BodyRef } from '../common/bodies.js';
import { required } from '../common/problem.js';
import type { BodyIndex } from '../events/common.js';

/** The revision of a body that is still on its way into the log. Its `offset` is then its index. */
const UNSTORED = -1;

/** The bodies of the event that is being decided, and the stored ones that its lines build on. */
export class RecordedBodies {
  readonly all: Body[] = [];
  private readonly shared = new Map<string, BodyIndex>();
  private readonly missing = new Map<string, BodyRef>();

  constructor(private readonly change: Change) {}

  attach(body: Body): BodyIndex {
    return this.all.push(body) - 1;
  }

  /** For a body that many lines may have in common. */
  attachOnce(body: Body): BodyIndex {
    const at = this.shared.get(body.sha256) ?? this.attach(body);
    this.shared.set(body.sha256, at);
    return at;
  }

  refTo(index: BodyIndex): BodyRef {
    return { revision: UNSTORED, offset: index, bytes: 0, check: 0 };
  }

  /** Undefined if the body has not been loaded. Then `checkLoaded` refuses the decision. */
  text(ref: BodyRef): string | undefined {
    if (ref.revision === UNSTORED)
      return new TextDecoder().decode(required(this.all[ref.offset], 'body').content);
    const text = this.change.texts?.get(bodyKey(ref));
    if (text === undefined) this.missing.set(bodyKey(ref), ref);
    return text;
  }

  checkLoaded(): void {
    if (this.missing.size > 0)
      throw new BodiesNeeded(this.change.session, [...this.missing.values()]);
  }
}
