// Reads a branch's context again by asking only for what has changed.

import { ContextText, LISTS } from './context-text.js';
import { AnabranchError } from './error.js';
import { answerText, forgetText, rememberText } from './exact.js';
import type { Session } from './session.js';
import type { Context } from './types.js';

/** Where a context was read. */
type Mark = Pick<Context, 'revision' | 'version'>;

const markOf = ({ revision, version }: Context): Mark => ({ revision, version });

export class ContextReader {
  private last: { readonly mark: Mark; readonly text: ContextText } | undefined;
  /** For each whole context that was read here: where it stands once its updates have ended. */
  private readonly marks = new WeakMap<Context, Promise<Mark>>();

  constructor(
    private readonly session: Session,
    private readonly branch: string,
  ) {}

  /** A new copy of the whole context. */
  async read(): Promise<Context> {
    const { last } = this;
    const answer = await this.changesSince(last?.mark);
    const mark = markOf(answer);
    let context = answer;
    if (last && answer.keep !== undefined) {
      const { text, kept } = last.text.after(answer.keep, answerText(answer));
      context = JSON.parse(text) as Context;
      rememberText(context, text);
      this.last = { mark, text: kept };
    } else {
      this.last = { mark, text: new ContextText(answerText(answer)) };
    }
    this.marks.set(context, Promise.resolve(mark));
    return context;
  }

  async update(context: Context): Promise<void> {
    const earlier = this.marks.get(context);
    if (!earlier) {
      throw new AnabranchError(
        'invalid_request',
        "Pass what this handle's context() returned when it was called without options, and not a copy.",
      );
    }
    const updated = earlier.then(async (held) => {
      const answer = await this.changesSince(held);
      // The caller has taken items out of a list, so what is kept of it would have holes.
      const isCut = LISTS.some((name) => context[name].length < (answer.keep ?? 0));
      if (isCut)
        throw new AnabranchError(
          'invalid_request',
          'Messages have been taken out of this context. Change a copy of its lists, and read the context() again.',
        );
      apply(answer, context);
      return markOf(answer);
    });
    this.marks.set(
      context,
      updated.catch(() => earlier),
    );
    await updated;
  }

  /** The whole context, which has no `keep`, where the mark is of no use. */
  private async changesSince(held: Mark | undefined): Promise<Context> {
    const ref = this.branch;
    if (!held || held.version === null) return this.session.context({ ref });
    try {
      const changes = await this.session.context({ ref, since: held.version });
      // Otherwise the store has gone back to a backup.
      if (changes.revision >= held.revision) return changes;
    } catch (error) {
      // The session has been deleted, and the name is now a checkpoint's.
      if (!(error instanceof AnabranchError && error.code === 'invalid_request')) throw error;
    }
    return this.session.context({ ref });
  }
}

function apply({ keep = 0, messages, entries, formats, ...rest }: Context, context: Context): void {
  const added = { messages, entries, formats };
  for (const name of LISTS) {
    const list = context[name] as unknown[];
    list.length = keep;
    for (const item of added[name]) list.push(item);
  }
  Object.assign(context, rest);
  forgetText(context);
}
