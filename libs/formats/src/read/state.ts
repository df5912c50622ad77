import { Problem, quote, type StateTokens } from '#domain';
import { compact, membersOf } from '#json';
import { isFields } from '../core/fields.js';
import { estimateText } from '../tokens/text-tokens.js';

type Rule = readonly [expected: string, passes: (value: unknown) => boolean];

const RULES = new Map<string, Rule>([
  ['model', ['a string', (value) => typeof value === 'string']],
  [
    'system',
    ['a string or an array', (value) => typeof value === 'string' || Array.isArray(value)],
  ],
  ['tools', ['an array', Array.isArray]],
  [
    'contextWindow',
    ['a whole number above 0', (value) => Number.isSafeInteger(value) && Number(value) > 0],
  ],
  ['settings', ['an object', isFields]],
  ['grants', ['an array or an object', (value) => typeof value === 'object']],
  ['data', ['any JSON', () => true]],
]);

/** Validates a state or a state patch, and estimates the tokens of the fields that are sent to a model. */
export function readState(text: string): StateTokens {
  const members = membersOf(text);
  for (const [name, json] of members) {
    const rule = RULES.get(name);
    if (!rule) {
      throw new Problem(
        'invalid_request',
        `The state has no field ${quote(name)}. It has ${[...RULES.keys()].join(', ')}; put your own values in "data".`,
      );
    }
    if (json !== 'null' && !rule[1](JSON.parse(json))) {
      throw new Problem('invalid_request', `state.${name} must be ${rule[0]}.`);
    }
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
    .filter(({ from, to }) => compact(from ?? 'null') !== compact(to ?? 'null'));
}

/** Reads the permissions in a session state's `grants`, as a map from JSON text to name. `false` and `null` grant nothing. */
function grantsIn(state: string): Map<string, unknown> {
  const grants: unknown = JSON.parse(membersOf(state).get('grants') ?? 'null');
  if (Array.isArray(grants)) return new Map(grants.map((grant) => [JSON.stringify(grant), grant]));
  const given = Object.entries(grants ?? {}).filter(
    ([, value]) => value !== false && value !== null,
  );
  return new Map(given.map((grant) => [JSON.stringify(grant), grant[0]]));
}

/** Lists the permissions (`grants`) that the state `after` has but `before` lacks: array items, or object member names. */
export function grantsGained(before: string, after: string): unknown[] {
  const previous = grantsIn(before);
  return [...grantsIn(after)].filter(([text]) => !previous.has(text)).map(([, name]) => name);
}
