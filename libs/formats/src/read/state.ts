import { Problem, quote, type StateTokens } from '#domain';
import { compact, eachMemberOf, membersOf } from '#json';
import { checkFitsInHeap } from '../json/json-input.js';
import { estimateText } from '../tokens/text-tokens.js';

type Rule = readonly [expected: string, passes: (json: string) => boolean];

const startsWith =
  (...starts: string[]): Rule[1] =>
  (json) =>
    starts.includes(json.charAt(0));

const isPositiveInteger = (json: string): boolean =>
  Number.isSafeInteger(Number(json)) && Number(json) > 0;

/** The rules read a value's text, because `data` may have more keys than there is memory to parse. */
const RULES = new Map<string, Rule>([
  ['model', ['a string', startsWith('"')]],
  ['system', ['a string or an array', startsWith('"', '[')]],
  ['tools', ['an array', startsWith('[')]],
  ['contextWindow', ['a whole number above 0', isPositiveInteger]],
  ['settings', ['an object', startsWith('{')]],
  ['grants', ['an array or an object', startsWith('[', '{')]],
  ['data', ['any JSON', () => true]],
]);

function ruleFor(name: string): Rule {
  const rule = RULES.get(name);
  if (rule) return rule;
  throw new Problem(
    'invalid_request',
    `The state has no field ${quote(name)}. It has ${[...RULES.keys()].join(', ')}; put your own values in "data".`,
  );
}

/** Validates a state or a state patch, and estimates the tokens of the fields that are sent to a model. */
export function readState(text: string): StateTokens {
  const members = new Map<string, string>();
  for (const [name, json] of eachMemberOf(text)) {
    // An unknown name is refused before the next is read, since there may be millions.
    ruleFor(name);
    members.set(name, json);
  }
  for (const [name, json] of members) {
    const [expected, passes] = ruleFor(name);
    if (json !== 'null' && !passes(json))
      throw new Problem('invalid_request', `state.${name} must be ${expected}.`);
    if (name === 'system' || name === 'tools') checkFitsInHeap(json, `state.${name}`);
  }
  const estimate = (name: string): number | undefined => {
    const json = members.get(name);
    if (json === undefined) return undefined;
    return json === 'null' ? 0 : estimateText(compact(json));
  };
  const window = members.get('contextWindow');
  return {
    system: estimate('system'),
    tools: estimate('tools'),
    window: window === undefined ? undefined : Number(JSON.parse(window)),
  };
}

export interface StateChange {
  readonly field: string;
  readonly from: string | undefined;
  readonly to: string | undefined;
}

/** Lists the top-level fields that differ between two states, with their values as JSON text. */
export function stateChanges(before: string, after: string): StateChange[] {
  if (before === after) return [];
  const [from, to] = [membersOf(before), membersOf(after)];
  return [...new Set([...from.keys(), ...to.keys()])]
    .map((field) => ({ field, from: from.get(field), to: to.get(field) }))
    .filter(({ from, to }) => from !== to && compact(from ?? 'null') !== compact(to ?? 'null'));
}
