import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    label: `content_type recipient channel create_time update_time end_turn weight language width`,
    content: `author thoughts asset_pointer user_profile user_instructions model_set_context
      repo_summary about_user_message about_model_message`,
  }),
  notes: fieldKinds({ content: 'user_context_message_data attachments' }),
};
