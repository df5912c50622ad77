// Anthropic's system messages can add and remove tools in the middle of a conversation.

import { membersOf } from '#json';
import { exactBlocks } from '../core/content.js';
import { fieldsIn, stringIn } from '../core/fields.js';
import { membersIn } from '../json/lenient.js';
import type { Piece, Turn } from '../render/pieces.js';

export interface ToolChange {
  readonly adds: boolean;
  /** The tool's name. Undefined for the tools of an MCP server, whose names only Anthropic knows. */
  readonly name: string | undefined;
  /** The JSON text of the tool's definition, if the change includes one. */
  readonly definition: string | undefined;
}

export const isToolChange = ({ part, source }: Piece): boolean =>
  source.format === 'anthropic' &&
  source.view.role === 'system' &&
  part.type === 'other' &&
  (part.name === 'tool_addition' || part.name === 'tool_removal');

export const nameOfTool = (tool: string): string | undefined =>
  stringIn(fieldsIn(JSON.parse(tool)).name);

export function toolChangeIn(block: string): ToolChange {
  const members = membersOf(block);
  const tool = membersIn(members.get('tool'));
  const definition = tool.get('definition');
  const named = tool.get('type') === '"tool_reference"' ? members.get('tool') : definition;
  return {
    adds: members.get('type') === '"tool_addition"',
    name: named && nameOfTool(named),
    definition,
  };
}

export function toolChangesIn(turns: readonly Turn[]): ToolChange[] {
  return turns.flatMap((turn) => {
    if (turn.role !== 'system') return [];
    const blocks = exactBlocks(turn.source.text);
    return turn.pieces.filter(isToolChange).map(({ at }) => toolChangeIn(blocks[at] ?? '{}'));
  });
}
