import {
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsOptional,
  IsString,
  Matches,
  Max,
  MaxLength,
  Min,
} from 'class-validator';
import type { Role } from '#domain';
import { NOT_BLANK, SHORT_TEXT } from '../validation/rules.js';

const ROLES: readonly Role[] = ['system', 'user', 'assistant', 'tool'];

export class SearchQuery {
  /** The words that a hit must all have. Put a phrase in double quotes, and `*` after the start of a word. */
  @IsString() q!: string;
  /** Only sessions whose keys start with this. */
  @IsOptional() @IsString() prefix?: string;
  /** Only messages with these roles, separated by commas. A message of tool results has the role `tool` in every format. */
  @IsOptional() @IsArray() @IsIn(ROLES, { each: true }) role?: Role[];
  /** `true` finds only the results of tool calls that failed, and `false` leaves those out. */
  @IsOptional() @IsBoolean() failed?: boolean;
  /** Only what was written at or after this ISO time. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) since?: string;
  /** Only what was written at or before this ISO time. A date alone includes that whole day, in UTC. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) until?: string;
  /** The most hits on a page. The default is 20. */
  @IsInt() @Min(1) @Max(1000) limit = 20;
  /** The `next` of the previous page. */
  @IsOptional() @IsString() cursor?: string;
}

export class SessionSearchQuery extends SearchQuery {
  /** Only this ref's path, with all that was compacted on it or merged into it. The default is the whole session. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) ref?: string;
  /** Another name for `ref`. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) branch?: string;
}
