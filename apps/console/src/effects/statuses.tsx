import type { ReactNode } from 'react';
import type { Effect } from '#client';

type Status = Effect['status'];

export const OPEN_STATUSES: readonly Status[] = [
  'awaiting_approval',
  'approved',
  'queued',
  'claimed',
  'unknown',
];
export const ENDED_STATUSES: readonly Status[] = ['completed', 'failed', 'denied', 'cancelled'];

const TONES: Partial<Record<Status, string>> = {
  awaiting_approval: 'warning',
  unknown: 'danger',
  failed: 'danger',
  completed: 'good',
};

export const StatusTag = ({ status }: { status: Status }): ReactNode => (
  <span className={`tag ${TONES[status] ?? ''}`}>
    {status === 'unknown' ? 'outcome unknown' : status.replace('_', ' ')}
  </span>
);
