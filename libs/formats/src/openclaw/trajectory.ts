// Reads `session-branch.json`, the active branch as written by `openclaw sessions export-trajectory`.

import { elementsOf, membersOf, objectOf } from '#json';
import { FormatMismatch } from '../core/checks.js';
import type { DocumentReader } from '../core/document.js';
import { fieldsIn, isFields, listIn, objectsIn, type Fields } from '../core/fields.js';
import { idIn, onOneLine } from '../core/lines.js';

/** The placeholder that OpenClaw's export writes for each nested object or array after the first 64 in a value. */
const TRUNCATED = '"[Truncated]"';
const REDACTED_WHOLE = /\[(Oversized|Malformed) diagnostic JSON redacted\]/;

const REDACTED =
  'OpenClaw redacts a trajectory: it replaces paths, images and what looks like a secret. Import its store for the exact conversation.';
const CUT = 'OpenClaw has cut parts of some messages out of this trajectory.';
const missingWarning = (what: string): string =>
  `The trajectory does not have all of ${what}, so the import leaves that out.`;

const isCut = (json: string): boolean => json.includes(TRUNCATED) || REDACTED_WHOLE.test(json);

/** Whether content for the model was truncated. Truncated metadata and result details do not matter. */
const hasCutContent = ({ message, content, summary }: Fields): boolean =>
  isCut(JSON.stringify([fieldsIn(message).content, content, summary]));

export const trajectory: DocumentReader = {
  owns: (value) =>
    isFields(value) &&
    'leafId' in value &&
    Array.isArray(value.entries) &&
    (value.header === null || fieldsIn(value.header).type === 'session'),

  idOf: (value) => idIn(fieldsIn(fieldsIn(value).header).id),

  read(text, value) {
    const { header, entries, system, tools } = fieldsIn(value);
    const damaged = listIn(entries).findIndex(
      (entry) => !isFields(entry) || typeof entry.message === 'string',
    );
    if (damaged !== -1) {
      throw new FormatMismatch(
        `.entries[${damaged}]`,
        'was cut out by OpenClaw. Run "anabranch import" on the folder of the export, whose events.jsonl has every entry',
      );
    }
    const members = membersOf(text);
    const whole = (name: string, isPresent: boolean): [string, string][] => {
      const json = members.get(name);
      return isPresent && json !== undefined && !isCut(json) ? [[name, json]] : [];
    };
    const state = new Map([
      ...whole('system', typeof system === 'string'),
      ...whole('tools', Array.isArray(tools)),
    ]);
    const lines = [
      ...(header ? [members.get('header') ?? '{}'] : []),
      ...elementsOf(members.get('entries') ?? '[]'),
    ];
    return {
      field: 'entries',
      messages: lines.map((line) => ({ text: onOneLine(line) })),
      state: state.size > 0 ? objectOf(state) : undefined,
      ignored: [],
      warnings: [
        REDACTED,
        ...(objectsIn(entries).some(hasCutContent) ? [CUT] : []),
        ...(state.has('system') ? [] : [missingWarning('the system prompt')]),
        ...(state.has('tools') ? [] : [missingWarning('the list of tools')]),
      ],
    };
  },
};
