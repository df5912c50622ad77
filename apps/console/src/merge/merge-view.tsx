import type { ReactNode } from 'react';
import { useLive } from '../session/open-session.js';
import { useRoute } from '../ui/route.js';
import { Loading } from '../ui/components.js';
import { EarlierMerges } from './earlier-merges.js';
import { MergeForm } from './merge-form.js';
import { MergeOutcome } from './merge-outcome.js';
import { Sources } from './sources.js';

function OneMerge({ id }: { id: string }): ReactNode {
  const { data: job, error } = useLive(['job', id], (session) => session.job(id));
  if (!job) return <Loading error={error} />;
  if (job.kind !== 'merge') return <p className="empty">{job.id} is no merge.</p>;
  return (
    <div className="split halves">
      <MergeOutcome job={job} />
      <Sources job={job} />
    </div>
  );
}

export function MergeView({ shown }: { shown: string }): ReactNode {
  const { job } = useRoute();
  if (job !== undefined) return <OneMerge key={job} id={job} />;
  return (
    <div className="split halves">
      <MergeForm shown={shown} />
      <EarlierMerges />
    </div>
  );
}
