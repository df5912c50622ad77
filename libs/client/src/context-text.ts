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

/** The exact JSON text of a whole context, kept apart from the parsed copy that the caller may change. */
export class ContextText {
  /** The text is split into parts only when changes are first applied, since many contexts are read just once. */
  constructor(private content: string | Parts) {}

  /** Returns the context's updated JSON text: its first `keep` messages, plus the `changes` that the server has sent. */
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
