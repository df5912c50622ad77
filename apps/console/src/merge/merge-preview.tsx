// Shows a previewed merge, and lets the user edit its summary and apply it.

import { useState, type ReactNode } from 'react';
import type { Job } from '#client';
import { useSession, useWrite } from '../session/open-session.js';
import { WhoRewound } from '../session/staleness.js';
import { navigate, Link, useRoute } from '../ui/route.js';
import { Summary } from '../transcript/summary.js';
import { Failure } from '../ui/components.js';
import { writeStorage, readStorage } from '../ui/storage.js';

/** A stored draft starts with this: how many erased texts the summary had when it was edited. */
const erasuresIn = ({ summary }: Job): string => `${(summary ?? '').split('[erased').length - 1} `;

/** Returns the user's edit of the summary. An edit from before an erasure is discarded, as it would store the text again. */
function draftOf(job: Job, name: string): string | undefined {
  const stored = readStorage('sessionStorage', name);
  if (stored?.startsWith(erasuresIn(job))) return stored.slice(erasuresIn(job).length);
  writeStorage('sessionStorage', name, undefined);
  return undefined;
}

export function MergePreview({ job }: { job: Job }): ReactNode {
  const { session, branches } = useSession();
  const { branch, strategy, sources, sourceRefs } = job;
  const route = useRoute();
  const [ifEpoch] = useState(route.epoch === undefined ? job.epoch : Number(route.epoch));
  // Edits are kept in session storage, so that they survive a reload or a visit to another view.
  const draft = `draft ${job.id} ${job.requestedAt} ${session.key}`;
  const [summary, setSummary] = useState(() => draftOf(job, draft) ?? job.summary ?? '');
  const [isEditing, setEditing] = useState(false);

  /** Returns a ref that pins a merge source to its previewed state: `branch@version` if unmoved, or else the entry's id. */
  function previewedRef(entry: string, at: number): string {
    const source = branches.get(sourceRefs[at] ?? '');
    return source?.head === entry ? `${source.name}@${source.version}` : entry;
  }
  const land = useWrite(
    () =>
      session.merge(sources.map(previewedRef), {
        branch,
        ifEpoch,
        strategy,
        summary: strategy === 'summarize' ? summary : undefined,
      }),
    ({ id }) => {
      writeStorage('sessionStorage', draft, undefined);
      navigate({ session: session.key, view: 'merge', ref: branch, job: id }, { replace: true });
    },
  );
  const isStale = job.epoch !== ifEpoch;
  const movedSources = sourceRefs.filter(
    (name, at) => (branches.get(name)?.head ?? sources[at]) !== sources[at],
  );

  return (
    <>
      {strategy === 'summarize' &&
        (isEditing ? (
          <textarea
            className="summary"
            aria-label="Summary"
            autoFocus
            value={summary}
            onChange={({ target }) => {
              setSummary(target.value);
              writeStorage('sessionStorage', draft, erasuresIn(job) + target.value);
            }}
          />
        ) : (
          <div className="summary">
            <Summary text={summary} routeTo={(at) => ({ ...route, at })} />
          </div>
        ))}
      {movedSources.length > 0 && (
        <p className="banner warning">
          Moved since this preview: {movedSources.join(', ')}. Only what was previewed will land.
        </p>
      )}
      {isStale ? (
        <p className="banner danger" role="alert">
          <span>
            <WhoRewound name={branch} epoch={job.epoch} /> This preview was for the branch as it
            was, so it cannot land.
          </span>
        </p>
      ) : (
        <Failure error={land.error} />
      )}
      <div className="buttons">
        <Link to={{ session: session.key, view: 'merge', ref: branch, from: sourceRefs.join(' ') }}>
          Start again
        </Link>
        {strategy === 'summarize' && (
          <button onClick={() => setEditing(!isEditing)}>
            {isEditing ? 'Done editing' : 'Edit'}
          </button>
        )}
        <button
          className="primary"
          disabled={isStale || land.isPending || (strategy === 'summarize' && !summary.trim())}
          onClick={() => land.mutate()}
        >
          Land
        </button>
      </div>
    </>
  );
}
