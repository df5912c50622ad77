import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useConnection } from '../connection/connection.js';
import { Loading } from '../ui/components.js';
import { BY_CURSOR, ShowMore } from '../ui/paging.js';
import { Filters, Timeline, useFilter } from './timeline.js';

export function FleetAudit(): ReactNode {
  const { client } = useConnection();
  const filter = useFilter();
  const pages = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: ['audit', filter],
    queryFn: ({ pageParam: cursor }) => client.audit({ ...filter, cursor }),
    placeholderData: keepPreviousData,
  });
  return (
    <main className="page">
      <header className="page-head">
        <h1>Activity</h1>
        <p className="quiet">Of all sessions, oldest first</p>
      </header>
      <div className="card">
        <Filters />
        {pages.data ? (
          <Timeline events={pages.data.pages.flatMap(({ items }) => items)} />
        ) : (
          <Loading error={pages.error} />
        )}
      </div>
      <ShowMore of={pages} />
    </main>
  );
}
