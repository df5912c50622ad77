import { z } from 'zod';
import type { Request } from '../kit/protocol.js';
import type { Details, Refresh } from './plugin/protocol.js';

const detailsSchema: z.ZodType<Details> = z.object({
  sessionKey: z.string(),
  key: z.string(),
  parent: z.object({ sessionKey: z.string(), key: z.string(), storeId: z.string() }).optional(),
  database: z.string(),
  storeId: z.string(),
  loadFile: z.string(),
  isShared: z.boolean().optional(),
  deletedAt: z.number().optional(),
  person: z.string().optional(),
  obstacle: z.string().optional(),
  deadline: z.number().optional(),
});

export const refreshSchema: z.ZodType<Refresh> = z.object({
  turnsSince: z.number().optional(),
  wantsNotice: z.boolean(),
  isHeartbeat: z.boolean().optional(),
});

export const detailsOf = ({ details }: Request): Details => detailsSchema.parse(details);

export const conversationId = ({
  storeId,
  sessionKey,
}: Pick<Details, 'storeId' | 'sessionKey'>): string => `${storeId}:${sessionKey}`;
