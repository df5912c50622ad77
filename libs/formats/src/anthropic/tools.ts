// Anthropic's rules for tools, and the system messages that add or remove tools during a conversation.

import { membersOf } from '#json';
import { fieldsIn, stringIn } from '../core/fields.js';
import { exactBlocks } from '../json/exact.js';
import { membersIn } from '../json/lenient.js';
import type { Piece, Turn } from '../render/pieces.js';
import type { ToolChange, ToolRules } from '../render/tools.js';
import { isAnthropic } from './codec.js';

export const ANTHROPIC_TOOLS: ToolRules = {
  maxNameLength: 128,
  schemaField: 'input_schema',
  schema: { refusedAtRoot: ['allOf', 'anyOf', 'oneOf'], propertyName: /^[\w.-]{1,64}$/ },
  // The types of built-in tools end with a date.
  builtIn: /_\d{8}$|^mcp_toolset$/,
};

export const isToolChange = ({ part, source }: Piece): boolean =>
  isAnthropic(source) &&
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
