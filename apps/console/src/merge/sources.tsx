// Shows the messages that a merge came from, one source at a time.

import type { ReactNode } from 'react';
import type { Job, Session } from '#client';
import { useImmutable } from '../session/open-session.js';
import { Link, useRoute } from '../ui/route.js';
import { Transcript } from '../transcript/transcript.js';
import { Loading } from '../ui/components.js';
import { sourceName } from './earlier-merges.js';

/** Returns the first merge source whose history contains the entry, or the entry's own id if none does. */
async function pathTo(
  session: Session,
  entry: string,
  sources: readonly string[],
): Promise<string> {
  for (const ref of sources) {
    const { shared } = await session.transcript({ ref, against: entry, limit: 0 });
    if (shared?.entry === entry) return ref;
  }
  return entry;
}

export function Sources({ job }: { job: Job }): ReactNode {
  const route = useRoute();
  const { at, other } = route;
  const { sources, sourceRefs } = job;
  const target = job.before ?? job.head;
  const { data, error } = useImmutable(
    ['source', job.id, target, at, other],
    async (session) => {
      const head =
        at === undefined
          ? (sources.find((entry) => entry === other) ?? sources[0] ?? 'e0')
          : await pathTo(session, at, sources);
      const { base } = await session.diff({ from: target, to: head, last: 0 });
      return { head, base };
    },
    { keepPrevious: true },
  );
  return (
    <section className="pane" aria-label="Sources">
      <nav className="tabs sources" aria-label="Sources">
        {sources.map((entry, index) => (
          <Link
            key={index}
            replace
            to={{ ...route, other: entry, at: undefined }}
            aria-current={entry === data?.head && 'page'}
          >
            <bdi className="name">{sourceName(sourceRefs[index] ?? entry)}</bdi>
          </Link>
        ))}
      </nav>
      {data ? (
        <Transcript
          key={`${data.head} ${data.base}`}
          label="Messages of the source"
          head={data.head}
          after={data.base}
          at={at}
          on={data.head}
          empty="The target has all of this source."
        />
      ) : (
        <Loading error={error} />
      )}
    </section>
  );
}
