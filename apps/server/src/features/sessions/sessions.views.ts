import type { Answer } from '#contract';
import { activeAt, policyOf, positionOf, type Branch, type Policy } from '#domain';
import type { SessionSummary } from '#projections';

type Summary = Omit<SessionSummary, 'branchCount'>;

export function summaryView(
  { key, details, activity, revision, updatedAt }: Summary,
  defaults: Policy,
): Omit<Answer<'SessionPage'>['items'][number], 'branchCount'> {
  const { title, format, labels, activeBranch, created } = details;
  return {
    key,
    title: title ?? null,
    format,
    labels,
    policy: policyOf(details.policy, defaults),
    dataRules: details.dataRules ?? [],
    closed: activity.closed,
    startedAt: details.log?.startedAt ?? created.time,
    activeAt: activeAt(activity),
    activeBranch,
    revision,
    createdAt: created.time,
    createdBy: created.actor,
    updatedAt,
  };
}

export function sessionView(summary: Summary, active: Branch, defaults: Policy): Answer<'Session'> {
  return { ...summaryView(summary, defaults), ...positionOf(active) };
}
