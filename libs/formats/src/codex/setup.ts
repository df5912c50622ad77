// Collects the metadata lines that Codex needs in order to resume a rollout that is rewritten from its start.

import { isShown, type PlacedMessage } from '#domain';
import { membersOf, objectOf, withMembers } from '#json';
import { fieldsIn, isFields, type Fields } from '../core/fields.js';
import { lineOf } from '../core/lines.js';
import type { ExportedPath } from '../core/log.js';
import { pagesOf } from '../core/pages.js';
import { elementsIn } from '../json/lenient.js';
import { inheritanceOf } from './files.js';
import { settingsIn, settingsInLine } from './items.js';
import { payloadOf, withPayload } from './lines.js';

/** The fields of a `world_state` line that correspond to the `opening` items. */
const OPENING_STATE = ['model', 'top_level_tools'];

/** The lines that set up a thread, collected from a path as JSON text. */
export class Setup {
  /** The header of the last fork or revert, if the path also contains the lines that it inherits. */
  laterHeader: string | undefined;
  /** The lines with the tools and instructions, for a model that receives them as its first items. */
  opening: string[] = [];
  private worldState: string | undefined;
  private turnContext: string | undefined;

  static async of(path: ExportedPath, lines: readonly PlacedMessage[]): Promise<Setup> {
    const setup = new Setup();
    for (const page of pagesOf(lines.slice(1).filter(({ message }) => !isShown(message))))
      for (const body of await path.bodies(page)) setup.add(lineOf(body));
    return setup;
  }

  /**
   * The lines that tell Codex that its model already has the `opening` items, so that it does not send them again.
   * Other context, such as AGENTS.md, may have been lost in a summary, so Codex is left to resend that.
   */
  get closing(): string[] {
    const { worldState, turnContext } = this;
    if (worldState === undefined || turnContext === undefined) return [];
    const known = membersOf(membersOf(payloadOf(worldState)).get('state') ?? '{}');
    const state = objectOf([...known].filter(([name]) => OPENING_STATE.includes(name)));
    return [withPayload(worldState, { state }), turnContext];
  }

  private add(text: string): void {
    const line = fieldsIn(JSON.parse(text));
    const payload = fieldsIn(line.payload);
    if (inheritanceOf(line)?.base) this.laterHeader = text;
    else if (line.type === 'turn_context') this.turnContext = text;
    else if (line.type === 'world_state' && isFullState(payload)) this.worldState = text;
    else if (line.type === 'response_item' && settingsInLine(line)) this.opening.push(text);
    else if (line.type === 'compacted') this.opening = openingOfCompaction(text);
  }
}

const isFullState = ({ full, state }: Fields): boolean => full === true && isFields(state);

function openingOfCompaction(line: string): string[] {
  const [first, second] = elementsIn(membersOf(payloadOf(line)).get('replacement_history'));
  return [first, second]
    .filter((item) => settingsIn(fieldsIn(JSON.parse(item ?? 'null'))))
    .map((payload) => withMembers(line, { type: '"response_item"', payload }));
}
