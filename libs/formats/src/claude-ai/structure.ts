import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    id: `uuid parent_message_uuid`,
    label: `sender created_at updated_at start_timestamp stop_timestamp`,
    content: `attachments files files_v2 file_name file_path extracted_content`,
  }),
};
