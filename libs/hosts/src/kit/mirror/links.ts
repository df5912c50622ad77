import { z } from 'zod';
import type { JsonFolder } from './json-folder.js';

export const linkSchema = z.object({
  key: z.string(),
  branch: z.string(),
  head: z.string(),
  version: z.number(),
  // The next four are the transcript's `Cursor`.
  file: z.string().optional(),
  start: z.number(),
  offset: z.number(),
  seal: z.string(),
  /** The branch that `session switch -` goes back to. */
  previous: z.object({ key: z.string(), branch: z.string() }).optional(),
  /** Notices that wait for the conversation's next request. */
  untold: z.array(z.string()).optional(),
  /** A branch that was changed elsewhere. A host that can, such as OpenClaw, loads it before the next prompt. */
  missed: z.string().optional(),
  /** With `missed`: the branch had its turns before this machine first wrote to it. */
  hasJoined: z.boolean().optional(),
  /** The branch's version when the host last reset this conversation. */
  resetAt: z.number().optional(),
  /** Set when a command has prepared another conversation in this one's place, until this one goes on. */
  isLeft: z.boolean().optional(),
  /** Set while the context is past the share of the window at which it is autosaved. */
  isFull: z.boolean().optional(),
  /** The model and the approvals in the branch's state, so that only a change is written. */
  settings: z
    .object({ model: z.string().optional(), approvals: z.array(z.string()).readonly() })
    .optional(),
  /** The data rules that the session has been given. Absent until it has its labels too. */
  dataRules: z.array(z.string()).readonly().optional(),
});

/** The branch that a conversation's new lines go to, and where it stood after the last of them. */
export type Link = z.infer<typeof linkSchema>;

/** By the id of the conversation. */
export type Links = JsonFolder<Link>;

export type Position = Pick<Link, 'branch' | 'head' | 'version'>;

export const positionIn = ({ branch, head, version }: Position): Position => ({
  branch,
  head,
  version,
});
