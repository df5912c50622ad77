import type { ReactNode } from 'react';
import { useLive, useSession } from '../session/open-session.js';
import { Link } from '../ui/route.js';
import { Loading, When, Who } from '../ui/components.js';

/** Returns the name to display for a merge's source: `BRANCH@version` is shown as just the branch. */
export const sourceName = (ref: string): string => ref.replace(/^([^@:]+)@\d+$/, '$1');

export function EarlierMerges(): ReactNode {
  const { session } = useSession();
  const { data, error } = useLive(['jobs'], () => session.jobs({ limit: 50 }));
  const merges = data?.items.filter(({ kind, preview }) => kind === 'merge' && !preview);
  return (
    <section className="pane padded" aria-label="Recent merges">
      <h2>Recent merges</h2>
      {!merges && <Loading error={error} />}
      {merges?.length === 0 && <p className="quiet">None.</p>}
      {merges?.map(({ id, sourceRefs, branch, status, requestedBy, requestedAt, summary }) => (
        <Link
          key={id}
          className="card earlier"
          to={{ session: session.key, view: 'merge', ref: branch, job: id }}
        >
          <p className="clip strong">
            <bdi>{sourceRefs.map(sourceName).join(', ')}</bdi> → <bdi>{branch}</bdi>{' '}
            {status !== 'done' && <span className="tag warning">{status}</span>}
          </p>
          <p className="clip">{summary?.slice(0, 300) ?? 'The messages themselves'}</p>
          <p className="quiet">
            <Who actor={requestedBy} /> · <When time={requestedAt} />
          </p>
        </Link>
      ))}
    </section>
  );
}
