// Applies to a message the edits that erase a text, in such a way that it stays valid for its codec and for providers.

import { childrenOf, joined, rootOf, syntaxErrorIn, type Child, type Span } from '#json';
import type { FieldKind, Structure } from '../core/structure.js';
import { applied, type Edit } from './edits.js';
import { isSignature, isStructure, kindOfField } from './fields.js';
import {
  erasedString,
  goesWithSignature,
  inList,
  isData,
  isPayload,
  isWalked,
  memberOf,
  MessageObject,
  standInFor,
  TOP,
  voidSignature,
  type Place,
} from './objects.js';

/** How deep in a field of the kind `notes` a signature is looked for, as in `providerOptions.anthropic.signature`. */
const SIGNATURE_DEPTH = 2;

const isJson = (text: string): boolean => syntaxErrorIn(text) === undefined;

/** Writes an array or an object with new texts for its children, and the same white space. Undefined removes a child. */
function* rewritten(
  json: string,
  container: Span,
  children: Iterable<Child>,
  textOf: (child: Child) => string | undefined,
): Generator<string> {
  let at = container.start + 1;
  let isFirst = true;
  yield json.charAt(container.start);
  for (const child of children) {
    const text = textOf(child);
    const gap = json.slice(at, child.start);
    if (text !== undefined) yield (isFirst ? gap.replace(',', '') : gap) + text;
    isFirst &&= text === undefined;
    at = child.end;
  }
  yield json.slice(at, container.end);
}

function withoutSignatures(json: string, depth: number): string {
  if (!json.startsWith('{') || depth === 0) return json;
  const root = rootOf(json);
  const textOf = ({ name = '', start, value }: Child): string | undefined =>
    isSignature(name)
      ? undefined
      : json.slice(start, value.start) +
        withoutSignatures(json.slice(value.start, value.end), depth - 1);
  return joined(rewritten(json, root, childrenOf(json, root), textOf));
}

/** Walks through the parts of a message that have edits, in the order of the text. */
export class MessageEdits {
  readonly result: string;
  /** How many edits were made. */
  count = 0;
  /** Whether an edit was not made, because it is in the message's structure. */
  isLeft = false;
  private next = 0;
  /** How many edits have made the bytes or the address of some media useless. */
  private brokenPayloads = 0;

  constructor(
    private readonly json: string,
    private readonly edits: readonly Edit[],
    private readonly structure: Structure,
  ) {
    const root = rootOf(json);
    const message = this.value(root, 'content', TOP) ?? '{}';
    this.result = json.slice(0, root.start) + message + json.slice(root.end);
  }

  private textAt({ start, end }: Span): string {
    return this.json.slice(start, end);
  }

  private hasEdits({ end }: Span): boolean {
    return (this.edits[this.next]?.start ?? end) < end;
  }

  private take(span: Span): Edit[] {
    const first = this.next;
    while (this.hasEdits(span)) this.next++;
    return this.edits.slice(first, this.next);
  }

  private left(span: Span): string {
    if (this.take(span).length > 0) this.isLeft = true;
    return this.textAt(span);
  }

  private edited(span: Span, edits = this.take(span)): string {
    this.count += edits.length;
    return applied(this.json, edits, span);
  }

  /** Returns the new text of a value, or undefined if it is removed from a list of extras. */
  private value(span: Span, kind: FieldKind, place: Place): string | undefined {
    if (!this.hasEdits(span) || kind === 'fixed') return this.left(span);
    const first = this.json[span.start];
    if (first !== '{' && first !== '[') return this.scalar(span, kind, place);
    if (kind === 'data') return this.edited(span);
    if (first === '{') return this.object(span, kind, place);
    const isBytes = this.edits[this.next]?.start === span.start;
    if (isBytes || !isWalked(kind, place)) return this.edited(span);
    const textOf = ({ value }: Child): string | undefined => this.value(value, kind, inList(place));
    return joined(rewritten(this.json, span, childrenOf(this.json, span), textOf));
  }

  private scalar(span: Span, kind: FieldKind, place: Place): string | undefined {
    const before = this.textAt(span);
    if (isStructure(before, kind)) return this.left(span);
    const edits = this.take(span);
    const after = this.edited(span, edits);
    const isBroken = edits.some(({ isReencoded }) => !isReencoded);
    if (isBroken && isPayload(place)) this.brokenPayloads++;
    if (kind === 'extras' && place.isInList && /^"(data|https?):/.test(before)) return undefined;
    if (kind === 'number') return '0';
    if (!before.startsWith('"')) return after;

    // Some strings have a structure of their own. If the edits would damage it, only that structure is kept.
    const [was, is] = [JSON.parse(before) as string, JSON.parse(after) as string];
    const outline = erasedString(was, place, this.structure);
    const isIntact =
      outline === erasedString(is, place, this.structure) &&
      (place.field !== 'arguments' || isJson(is) || !isJson(was));
    if (isIntact) return after;
    if (outline !== was) return JSON.stringify(outline);
    this.count -= edits.length;
    this.isLeft = true;
    return before;
  }

  private object(span: Span, within: FieldKind, place: Place): string | undefined {
    const object = new MessageObject(this.json, span, place);
    if (isData(object)) return this.edited(span);
    if (within === 'mixed' && !this.structure.isOwn?.(object)) return this.foreign(span, object);
    const { count, brokenPayloads } = this;
    const members = new Map(
      object.members.map((member) => {
        const kind = kindOfField(member.name ?? '', object, within, this.structure);
        return [member, { kind, text: this.member(member, kind, object) }];
      }),
    );
    if (this.count === count) return this.textAt(span);

    const isSigned = [...members.values()].some(({ kind }) => kind === 'signature');
    const standIn = standInFor(object, this.structure);
    const isBroken = this.brokenPayloads > brokenPayloads;
    if (within === 'extras' && place.isInList && (isSigned || isBroken)) return undefined;
    if (standIn !== undefined && (isSigned || isBroken)) {
      this.brokenPayloads = brokenPayloads;
      return standIn;
    }
    const textOf = (member: Child): string | undefined => {
      const { kind, text } = members.get(member) ?? {};
      const { name = '', start, value } = member;
      const opening = this.json.slice(start, value.start);
      if (kind === undefined || text === undefined) return text;
      if (goesWithSignature(name, object)) return undefined;
      if (kind === 'notes') return opening + withoutSignatures(text, SIGNATURE_DEPTH);
      const kept = kind === 'signature' && text !== 'null' ? voidSignature(name, object) : text;
      return kept === undefined ? undefined : opening + kept;
    };
    return joined(rewritten(this.json, span, object.members, textOf));
  }

  /** Erases in an object whose names are data, although objects with structure may be among its values. */
  private foreign(span: Span, object: MessageObject): string {
    const textOf = ({ start, value }: Child): string =>
      this.edited({ start, end: value.start }) +
      (this.value(value, 'mixed', memberOf(object, undefined)) ?? '');
    return joined(rewritten(this.json, span, object.members, textOf));
  }

  /** Returns the new text of a member's value, or of the whole member if its field has no kind. */
  private member(
    member: Child,
    kind: FieldKind | undefined,
    parent: MessageObject,
  ): string | undefined {
    const place = memberOf(parent, member.name);
    if (kind === undefined) {
      if (isPayload(place) && this.hasEdits(member) && !this.edits[this.next]?.isReencoded)
        this.brokenPayloads++;
      return this.edited(member);
    }
    this.left({ start: member.start, end: member.value.start });
    return this.value(member.value, kind, place);
  }
}
