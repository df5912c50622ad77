import { fieldKinds, type Structure } from '../core/structure.js';

export const structure: Structure = {
  fields: fieldKinds({
    id: `cause function_name keepFrom`,
    label: `source action observation hidden delegated forgotten_events_start_id
      forgotten_events_end_id forgotten_event_ids`,
    content: `anabranch first tool_call_metadata model_response choices thought final_thought`,
    extras: `image_urls images_urls`,
    notes: `extras`,
  }),
  // The `args` of an action are the input of a call, unless the action is a message.
  kindOf(name, holder) {
    if (name === 'args') return 'content';
    const isKnown = /^(hidden|image_urls|images_urls|forgotten_\w+)$/.test(name);
    if (holder.field !== 'args' || isKnown || structure.fields?.get(name) === 'content')
      return undefined;
    return /^(id|type|name|status|state|model|source|action|index|format)$/.test(name)
      ? 'data'
      : undefined;
  },
};
