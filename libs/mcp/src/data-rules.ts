// Enforces a session's rules on which models may see its data, because every MCP tool result is sent to a model.

import type { Outcome } from '#agent-tools';
import { AnabranchError, type Session, type SessionInfo } from '#client';

/** Whether a session has a data rule that keeps it from models. Older servers send no `dataRules`. */
export const isWithheld = (
  { dataRules = [] }: Partial<Pick<SessionInfo, 'dataRules'>>,
  allowed: readonly string[],
): boolean => dataRules.some((rule) => !allowed.includes(rule));

export async function refusalByDataRules(
  session: Session,
  allowed: readonly string[],
): Promise<Outcome | undefined> {
  const info = await session.get().catch((error: unknown) => {
    // If the session is missing or forbidden, let the tool run: it will create the session or be refused itself.
    const codes = ['session_not_found', 'forbidden'];
    if (error instanceof AnabranchError && codes.includes(error.code)) return undefined;
    throw error;
  });
  if (!info || !isWithheld(info, allowed)) return undefined;
  return {
    says: "Failed. This session's data rules keep it from models. Do not try again: tell the user, who can name the rules in ANABRANCH_ALLOW_DATA_RULES if you may read it.",
    data: { code: 'forbidden', dataRules: info.dataRules },
    isError: true,
  };
}
