import { Optional, seconds, text } from '../../platform/http/fields.js';

export const summary = Optional(text(1_000_000), "Your own summary, in place of the summariser's.");
export const instructions = Optional(text(100_000), 'What the model should attend to.');

export class JobQuery {
  @Optional(seconds, 'Answer as soon as the job is `waiting` or has ended, or after this long.')
  wait = 0;
}
