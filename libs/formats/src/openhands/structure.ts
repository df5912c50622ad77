import { fieldKinds, type Structure } from '../core/structure.js';

/** The `args` of an action are mostly the input of a call, in which these names are not structure. */
const INPUT = /^(id|type|name|status|state|model|source|action|index|format)$/;

export const structure: Structure = {
  fields: fieldKinds({
    id: 'cause function_name keepFrom',
    label: `source action observation hidden delegated forgotten_events_start_id
      forgotten_events_end_id forgotten_event_ids`,
    content: 'args anabranch first tool_call_metadata model_response choices thought final_thought',
    extras: 'image_urls images_urls',
    data: 'outputs',
    notes: 'extras',
  }),
  notes: fieldKinds({
    label: 'hidden exit_code',
    content: `error repo_name repo_directory repo_instructions microagent_knowledge
      additional_agent_instructions conversation_instructions`,
    extras: 'image_urls',
    notes: 'metadata',
  }),
  kindOf: (name, { field }) => (field === 'args' && INPUT.test(name) ? 'data' : undefined),
};
