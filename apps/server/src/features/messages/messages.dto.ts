import { LIMITS } from '#domain';
import { FORMATS, PROVIDERS, type Fields, type Provider } from '#formats';
import { BranchTargetDto, RefQuery } from '../../platform/http/common.dto.js';
import {
  anyJson,
  choice,
  list,
  object,
  Optional,
  orNull,
  Required,
  text,
  whole,
} from '../../platform/http/fields.js';

export class AppendDto extends BranchTargetDto {
  @Required(list(anyJson, 0, LIMITS.messagesPerAppend), 'Each is stored as the exact text sent.')
  messages!: unknown[];

  @Optional(choice(FORMATS), "The session's format if absent.")
  format?: string;

  @Optional(
    list(orNull(object), 0, LIMITS.messagesPerAppend),
    'One for each message. A message whose `id` is already on the path is skipped.',
  )
  meta?: (Fields | null)[];

  @Optional(object, "The provider's `usage` for the last assistant message.")
  usage?: Fields;

  @Optional(whole(), 'The version of the context that the writer had read.')
  seen?: number;

  @Optional(whole(), 'First take back this many messages, keeping the state. Needs `ifVersion`.')
  replaceLast?: number;
}

export class StateDto extends BranchTargetDto {
  @Required(
    object,
    'Of `model`, `system`, `tools`, `contextWindow`, `settings`, `grants` and `data`.',
  )
  state!: Fields;
}

export class MessagesQuery extends RefQuery {
  @Optional(whole(), 'Only the newest so many.')
  last?: number;

  @Optional(text(), 'Only those after this ref, which must be on the path.')
  after?: string;
}

export class ContextQuery extends RefQuery {
  @Optional(whole(), 'A version of this branch: answer only what has changed since.')
  since?: number;

  @Optional(text(), 'The `versionTime` that came with `since`. If it differs, answer everything.')
  sinceTime?: string;

  @Optional(choice(PROVIDERS), 'A copy in the shape of this API, repaired so that it is accepted.')
  for?: Provider;

  @Optional(whole(), 'Drop the oldest turns until about this many tokens are left.')
  maxTokens?: number;
}
