// Refuses the transcripts of unsupported agents, with an error that names the agent.

import { Problem } from '#domain';
import { fieldsIn } from '../core/fields.js';
import { UNSUPPORTED, type Unsupported } from './unsupported-tools.js';

const ELEMENTS_SNIFFED = 1000;

function refuseIf(matches: (known: Unsupported) => boolean | undefined): void {
  const known = UNSUPPORTED.find(matches);
  if (!known) return;
  const advice = known.advice ?? 'Convert it to a list of messages, and import that.';
  throw new Problem(
    'invalid_request',
    `The file is ${known.what}, which Anabranch does not read. ${advice}`,
    { notATranscript: known.isSideFile },
  );
}

export const isUnsupportedText = (start: Buffer): boolean =>
  UNSUPPORTED.some(({ opening }) => opening?.test(start.toString()));

export const refuseUnsupportedText = (start: Buffer): void =>
  refuseIf(({ opening }) => opening?.test(start.toString()));

export function refuseUnsupportedJson(values: readonly unknown[]): void {
  const records = values.flat().slice(0, ELEMENTS_SNIFFED).map(fieldsIn);
  refuseIf(({ json }) => json?.(records));
}

export const refuseUnsupportedDatabase = (present: ReadonlySet<string>): void =>
  refuseIf(({ tables }) => tables?.every((table) => present.has(table)));
