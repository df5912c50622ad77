import { IsOptional, Matches, MaxLength } from 'class-validator';
import { NOT_BLANK, SHORT_TEXT } from '../validation/rules.js';

export class McpQuery {
  /** The session of tool calls that name none. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) session?: string;
  /** The branch of that session, for tool calls that name none. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) branch?: string;
}
