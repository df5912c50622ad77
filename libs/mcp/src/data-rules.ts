// A tool's result goes to a model, so the tools obey a session's data rules as the summariser does.

import { AnabranchError, type Session, type SessionInfo } from '#client';
import type { Outcome } from './results.js';

/** A server of an older release gives no `dataRules`. */
export const isWithheld = (
  { dataRules = [] }: Partial<Pick<SessionInfo, 'dataRules'>>,
  allowed: readonly string[],
): boolean => dataRules.some((rule) => !allowed.includes(rule));

export async function refusalByDataRules(
  session: Session,
  allowed: readonly string[],
): Promise<Outcome | undefined> {
  const info = await session.get().catch((error: unknown) => {
    // The tool itself creates a missing session, or is refused what its token may not read.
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
