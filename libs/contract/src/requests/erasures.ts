import {
  ArrayMaxSize,
  ArrayMinSize,
  IsArray,
  IsBoolean,
  IsOptional,
  Matches,
  MaxLength,
  ValidateIf,
} from 'class-validator';
import { LIMITS } from '#domain';
import { isGiven, NOT_BLANK, SHORT_TEXT } from '../validation/rules.js';

export class EraseDto {
  /** The text to replace with `[erased]` wherever the session has it. Case matters. Give this or `entries`. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(LIMITS.erasedTextLength) text?: string;

  /** The refs of the messages to erase whole, with the summaries that were made from them. */
  @IsOptional()
  @IsArray()
  @ArrayMinSize(1)
  @ArrayMaxSize(LIMITS.messagesPerAppend)
  @Matches(NOT_BLANK, { each: true })
  @MaxLength(SHORT_TEXT, { each: true })
  entries?: readonly string[];

  /** Why the text is erased. It is stored with the erasure. */
  @IsOptional() @Matches(NOT_BLANK) @MaxLength(SHORT_TEXT) reason?: string;
  /** Only show what would be erased. Nothing is stored. `null` is refused, so that a mistake cannot erase anything. */
  @ValidateIf(isGiven) @IsBoolean() preview?: boolean;
}
