const DETAILS = {
  trimmed: 'Turns were left out to fit maxTokens, starting with this one.',
  closed_call: 'A tool call had no result, and was given one that says so.',
  dropped_result: 'A tool result answered no call, or had a newer one beside it, and was left out.',
  moved_result: 'A tool result was moved to its call.',
  changed_result:
    'A result of a long-running call was put into words, as the provider takes only one result for it here.',
  changed_call:
    "A tool call's id, name or input was repeated, or not in a form that the provider takes.",
  changed_content: "A message's content was not in a form that the provider takes.",
  dropped_reasoning: 'Reasoning was left out, as the provider could not verify it here.',
  dropped_aborted: 'A reply that had been interrupted, or had failed, was left out.',
  dropped_empty: 'An empty message or block was left out.',
  dropped_block: 'A block that the provider does not take was left out, or named in text.',
  dropped_fields: 'Fields that the provider does not take were left out.',
  moved_media: "A result's images and files were moved to a user message after it.",
  moved_system: 'A system message was moved to the system prompt, or made a user message.',
  joined_messages: 'Messages were joined, so that calls and results are next to each other.',
  added_opening: 'A user message was put first.',
  fixed_text: 'Half a surrogate pair was replaced with U+FFFD.',
  changed_tool: "A tool's name or schema was not in a form that the provider takes.",
  dropped_tool:
    'A tool was left out: the provider does not have it, its name was taken, or a message had removed it.',
  dropped_cache_markers:
    'The cache_control markers were more than four, or out of order, and all were left out.',
} as const;

export type RepairKind = keyof typeof DETAILS;

export interface Repair {
  readonly kind: RepairKind;
  /** The id of the history entry whose message was changed, or null if the change concerns the state or the whole request. */
  readonly entry: string | null;
  readonly detail: string;
}

/** Collects the changes that were made to stored messages so that a provider accepts them, once per kind and history entry. */
export class Repairs {
  private readonly made = new Map<string, Repair>();

  add(kind: RepairKind, { entry }: { entry: string | null } = { entry: null }): void {
    this.made.set(`${kind} ${entry ?? ''}`, { kind, entry, detail: DETAILS[kind] });
  }

  list(): Repair[] {
    const position = ({ entry }: Repair): number => Number(entry?.slice(1) ?? 0);
    return [...this.made.values()].sort((a, b) => position(a) - position(b));
  }
}
