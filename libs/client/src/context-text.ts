import { arrayOf, elementsOf, membersOf, withMembers } from '#json';

/** The fields of a context that have an item for each message. */
export const LISTS = ['messages', 'entries', 'formats'] as const;

interface Parts {
  readonly lists: readonly (readonly string[])[];
  readonly state: string | undefined;
}

function partsOf(text: string): Parts {
  const members = membersOf(text);
  const lists = LISTS.map((name) => [...elementsOf(members.get(name) ?? '[]')]);
  return { lists, state: members.get('state') };
}

/** A whole context as the server would send it. Nothing that a caller does to its parsed copy shows here. */
export class ContextText {
  /** Many contexts are never read again, so a text is taken apart only when that is needed. */
  constructor(private content: string | Parts) {}

  /** `changes` is the text of an answer to `since`. */
  after(keep: number, changes: string): { text: string; kept: ContextText } {
    if (typeof this.content === 'string') this.content = partsOf(this.content);
    const { lists: added, state = this.content.state } = partsOf(changes);
    const lists = this.content.lists.map((list, at) => list.slice(0, keep).concat(added[at] ?? []));
    const whole = Object.fromEntries(LISTS.map((name, at) => [name, arrayOf(lists[at] ?? [])]));
    return {
      text: withMembers(changes, { ...whole, state, keep: undefined }),
      kept: new ContextText({ lists, state }),
    };
  }
}
