import { LogQuery } from '../history/history.dto.js';
import { anyText, Optional } from '../../platform/http/fields.js';

export class AuditQuery extends LogQuery {
  @Optional(anyText, 'Only sessions whose keys start with this.')
  prefix?: string;
}
