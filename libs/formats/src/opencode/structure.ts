import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    id: `sessionID messageID parentID callID tool tail_start_id`,
    label: `modelID providerID agent mode finish mime synthetic ignored auto reason`,
    counts: `time tokens cost`,
    content: `info cwd root prompt description`,
    extras: `attachments files diffs`,
  }),
  notes: fieldKinds({ label: 'exit interrupted', content: 'output' }),
  kindOf: (name, { field }) => (name === 'name' && field === 'error' ? 'label' : undefined),
};
