import { FORMATS } from '#formats';
import { BranchTargetDto, RefQuery } from '../../platform/http/common.dto.js';
import { choice, flag, Optional, text, whole } from '../../platform/http/fields.js';

export const MARKDOWN = 'markdown';
export const BUNDLE = 'anabranch';

export class ImportQuery extends BranchTargetDto {
  @Optional(
    choice([...FORMATS, BUNDLE]),
    'Detected if absent. `anabranch` needs the scope `admin`, and the others `write`.',
  )
  format?: string;

  @Optional(whole(), 'Which run of a file that holds several, from 0.')
  run?: number;

  @Optional(text(1024), "The conversation's title, if the file does not hold it.")
  title?: string;

  @Optional(
    choice(['keep', 'cancel']),
    "What becomes of a bundle's unclaimed effects. `keep` if absent.",
  )
  effects?: 'keep' | 'cancel';
}

export class ExportQuery extends RefQuery {
  @Optional(
    choice([...FORMATS, MARKDOWN, BUNDLE]),
    'If absent, the one that came in. The manual lists the conversions. `anabranch` is the whole session, with every event.',
  )
  format?: string;

  @Optional(
    choice(['messages', 'request', 'lines']),
    'An array, a request body with the state, or JSON Lines. If absent, what was imported.',
  )
  as?: 'messages' | 'request' | 'lines';

  @Optional(flag, 'What was compacted, in place of its summary.')
  full = false;
}
