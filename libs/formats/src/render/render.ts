import { mapInSteps, type Steps } from '#domain';
import { arrayOf, membersOf } from '#json';
import type { Source } from '../core/source.js';
import { textOf } from '../core/view.js';
import type { Repairs } from './repairs.js';
import { systemText, type RequestWriter, type Written } from './request.js';

/** The fields of a rendered request, as JSON text. Empty fields are undefined, as providers require. */
export interface Rendered {
  readonly system: string | undefined;
  readonly tools: string | undefined;
  readonly messages: readonly Written[];
}

/** Matches one escape in JSON text: a surrogate pair, a lone surrogate (captured), or any other. */
const ESCAPE = /\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w)|.)/gi;

/** Replaces lone surrogates, which providers refuse. They occur when a tool cuts its output inside an emoji. */
function wellFormed(json: string): string {
  const text = json.toWellFormed();
  if (!/\\ud[89a-f]/i.test(text)) return text;
  return text.replace(ESCAPE, (escape, half?: string) => (half ? '\\ufffd' : escape));
}

/** Returns the state's fields, without `system` if the first message repeats that system prompt. */
function stateToSend(first: Source | undefined, state: string): Map<string, string> {
  const members = membersOf(state);
  const system = systemText(JSON.parse(members.get('system') ?? 'null'));
  if (first?.view.role === 'system' && textOf(first.view.parts) === system)
    members.delete('system');
  return members;
}

/** Renders a context as a request that the writer's provider accepts. `state` is JSON text. */
export function* renderWith(
  write: RequestWriter,
  sources: readonly Source[],
  state: string,
  repairs: Repairs,
): Steps<Rendered> {
  const request = yield* write(sources, stateToSend(sources[0], state), repairs);
  const fixed = (text: string, entry: string | null = null): string => {
    const after = wellFormed(text);
    if (after !== text) repairs.add('fixed_text', { entry });
    return after;
  };
  return {
    system: request.system && fixed(request.system),
    tools: request.tools.length > 0 ? fixed(arrayOf(request.tools)) : undefined,
    messages: yield* mapInSteps(request.messages, ({ entry, text }) => ({
      entry,
      text: fixed(text, entry),
    })),
  };
}
