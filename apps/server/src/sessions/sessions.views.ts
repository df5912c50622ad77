import type { Answer } from '#api';
import { positionOf, type Branch } from '#domain';
import type { SessionSummary } from '#views';

export function summaryView({
  key,
  details,
  revision,
  updatedAt,
}: SessionSummary): Answer<'SessionPage'>['items'][number] {
  const { title, format, labels, activeBranch, created } = details;
  return {
    key,
    title: title ?? null,
    format,
    labels,
    activeBranch,
    revision,
    createdAt: created.time,
    createdBy: created.actor,
    updatedAt,
  };
}

export function sessionView(summary: SessionSummary, active: Branch): Answer<'Session'> {
  return { ...summaryView(summary), ...positionOf(active) };
}
