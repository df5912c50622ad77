// Session labels, by which a new conversation finds the earlier sessions of its project.

import type { SessionInfo } from '#client';
import type { Conversation, HostAdapter } from '../conversation.js';
import { sha256 } from '../store.js';

type Labels = SessionInfo['labels'];

const MAX_VALUE_LENGTH = 200;

/** Hashes a text, such as a path, that is too long for a label or contains control characters. */
const toLabelValue = (text: string): string =>
  text.length <= MAX_VALUE_LENGTH && !/\p{Cc}/u.test(text) ? text : sha256(text);

export function labelsOf(
  host: HostAdapter,
  { project, parent, labels }: Conversation,
  user: string | undefined,
): Record<string, string> {
  return {
    ...labels,
    host: host.name,
    ...(project && { project: toLabelValue(project), ...(user && { user: toLabelValue(user) }) }),
    ...(parent && { parent: toLabelValue(parent) }),
  };
}

const isTags = (labels: Labels): labels is readonly string[] => Array.isArray(labels);

export function labelIn(labels: Labels, name: string): string | undefined {
  if (!isTags(labels)) return labels[name];
  return labels.find((tag) => tag.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Adds labels without overwriting any. If the session has a list of tags, they are added as `name=value` tags. */
export function withLabels(labels: Labels, added: Record<string, string>): Labels {
  if (!isTags(labels)) return { ...added, ...labels };
  if (labels.length === 0) return added;
  const missing = Object.entries(added).filter(([name]) => labelIn(labels, name) === undefined);
  return [...labels, ...missing.map(([name, value]) => `${name}=${value}`)];
}
