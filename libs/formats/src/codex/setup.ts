// Collects the metadata lines that Codex needs to resume from a transcript file that an export writes from scratch.

import { isShown, mapSlices, type PlacedMessage, type Slices } from '#domain';
import { membersOf, objectOf, withMembers } from '#json';
import { fieldsIn, isFields, type Fields } from '../core/fields.js';
import { lineOf } from '../core/lines.js';
import type { ExportedPath } from '../core/log.js';
import { elementsIn } from '../json/lenient.js';
import { inheritanceOf } from './files.js';
import { settingsIn, settingsInLine } from './items.js';
import { payloadOf, withPayload } from './lines.js';

/** The fields of Codex's `world_state` line that record which model and tools the thread started with. */
const OPENING_STATE = ['model', 'top_level_tools'];

/** The transcript lines, as JSON text, that configure a Codex thread: its header, tools and instructions. */
export class Setup {
  /** The header line from the thread's latest fork or revert, if the transcript was joined from several files. */
  laterHeader: string | undefined;
  /** The lines that define the tools and the system prompt, for a model that receives those as its first history items. */
  opening: string[] = [];
  private worldState: string | undefined;
  private turnContext: string | undefined;

  /** Reads the setup from `lines`, which are those after the file's first. */
  static async of(path: ExportedPath, lines: Slices<PlacedMessage>): Promise<Setup> {
    const setup = new Setup();
    const unshown = mapSlices(lines, (slice) => slice.filter(({ message }) => !isShown(message)));
    for await (const page of path.pages(unshown))
      for (const body of await path.bodies(page)) setup.add(lineOf(body));
    return setup;
  }

  /**
   * The lines to end the export with. They tell Codex that the model already has the tools and system prompt, so that Codex does
   * not send those again. Codex still resends other context, such as AGENTS.md, which a summary may have lost.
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
