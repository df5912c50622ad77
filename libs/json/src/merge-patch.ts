import { objectOf } from './raw-json.js';
import { membersOf } from './spans.js';

/** A JSON value. It stays as text until a patch changes something inside it. */
type Node = string | Map<string, Node>;

const isObject = (text: string): boolean => text.startsWith('{');

function apply(target: Node | undefined, patch: string): Node {
  if (!isObject(patch)) return patch;
  const members = target instanceof Map ? target : open(target);
  for (const [name, value] of membersOf(patch)) {
    if (value === 'null') members.delete(name);
    else members.set(name, apply(members.get(name), value));
  }
  return members;
}

function open(text: string | undefined): Map<string, Node> {
  return text !== undefined && isObject(text) ? membersOf(text) : new Map<string, Node>();
}

function close(node: Node): string {
  if (typeof node === 'string') return node;
  return objectOf(Array.from(node, ([name, value]) => [name, close(value)]));
}

/** Applies RFC 7396 merge patches in order, preserving the order of keys and the original text of values. */
export function applyMergePatches(target: string, patches: readonly string[]): string {
  return close(patches.reduce<Node>(apply, target));
}
