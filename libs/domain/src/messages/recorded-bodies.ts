import { BodiesNeeded, type Change } from '../aggregate/change.js';
import { currentBody } from '../aggregate/erased.js';
import { bodyKey, type Body, type BodyRef } from '../common/bodies.js';
import { required } from '../common/problem.js';
import type { BodyIndex } from '../events/common.js';

/** The revision in a reference to a body that is not stored yet. The reference's `offset` is then an index into `all`. */
const UNSTORED = -1;

/** Collects the JSON texts to store with a new event, and reads the stored ones that new transcript lines refer to. */
export class RecordedBodies {
  readonly all: Body[] = [];
  private readonly shared = new Map<string, BodyIndex>();
  private readonly missing = new Map<string, BodyRef>();

  constructor(private readonly change: Change) {}

  attach(body: Body): BodyIndex {
    return this.all.push(body) - 1;
  }

  /** Like `attach`, but stores identical bodies only once. */
  attachOnce(body: Body): BodyIndex {
    const text = new TextDecoder().decode(body.content);
    const at = this.shared.get(text) ?? this.attach(body);
    this.shared.set(text, at);
    return at;
  }

  refTo(index: BodyIndex): BodyRef {
    return { revision: UNSTORED, offset: index, bytes: 0, check: 0 };
  }

  /** Returns a body's text, or undefined if it is not loaded. `checkLoaded` then throws, so that it is loaded for a retry. */
  text(ref: BodyRef): string | undefined {
    if (ref.revision === UNSTORED)
      return new TextDecoder().decode(required(this.all[ref.offset], 'body').content);
    const current = currentBody(this.change.session, ref);
    const text = this.change.texts?.get(bodyKey(current));
    if (text === undefined) this.missing.set(bodyKey(current), current);
    return text;
  }

  checkLoaded(): void {
    if (this.missing.size > 0)
      throw new BodiesNeeded(this.change.session, [...this.missing.values()]);
  }
}
