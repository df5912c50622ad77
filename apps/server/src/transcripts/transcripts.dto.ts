import { FORMATS } from '#formats';
import { BranchTargetDto, RefQuery } from '../http/common.dto.js';
import { choice, flag, Optional, whole } from '../http/fields.js';

export class ImportQuery extends BranchTargetDto {
  @Optional(choice(FORMATS), 'Detected if absent.')
  format?: string;

  @Optional(whole(), 'Which run of a file that holds several, from 0.')
  run?: number;
}

export class ExportQuery extends RefQuery {
  @Optional(choice(FORMATS), 'Refuse unless the messages are in this format. Nothing is converted.')
  format?: string;

  @Optional(
    choice(['messages', 'request']),
    'An array, or a request body with the state. If absent, `request` after one was imported.',
  )
  as?: 'messages' | 'request';

  @Optional(flag, 'What was compacted, in place of its summary.')
  full = false;
}
