import { useMemo, type ReactNode } from 'react';
import type { LogEvent } from '#client';
import { navigate, Link, useRoute, type Route } from '../ui/route.js';
import { Who } from '../ui/components.js';
import { localTime } from '../ui/text.js';
import { useThrottled } from '../ui/use-throttled.js';
import { EVENT_KINDS, sentenceOf } from './sentences.js';

type Filter = Pick<Route, 'actor' | 'type' | 'branch' | 'since' | 'until'>;

const unlessBlank = (text?: string): string | undefined => (text?.trim() ? text : undefined);

export function useFilter(): Filter {
  const { actor, type, branch, since, until } = useRoute();
  const filter = useMemo(
    () => ({ actor: unlessBlank(actor), type, branch: unlessBlank(branch), since, until }),
    [actor, type, branch, since, until],
  );
  return useThrottled(filter, 200);
}

/** Converts a time from the URL, which is in UTC so that links can be shared, to the input field's local time. */
function toLocalInput(time: string | undefined): string {
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function Filters(): ReactNode {
  const route = useRoute();
  const set = (change: Filter): void => navigate({ ...route, ...change }, { replace: true });
  return (
    <div className="filters" role="search">
      {(['actor', 'branch'] as const).map((field) => (
        <label key={field}>
          {field === 'actor' ? 'Actor' : 'Branch'}
          <input
            placeholder="Any"
            value={route[field] ?? ''}
            onChange={({ target }) => set({ [field]: target.value })}
          />
        </label>
      ))}
      <label>
        Events
        <select value={route.type ?? ''} onChange={({ target }) => set({ type: target.value })}>
          <option value="">All</option>
          {EVENT_KINDS.map(({ name, types }) => (
            <option key={name} value={types}>
              {name}
            </option>
          ))}
        </select>
      </label>
      {(['since', 'until'] as const).map((field) => (
        <label key={field} className="wide">
          {field === 'since' ? 'Since' : 'Until'}
          <input
            type="datetime-local"
            defaultValue={toLocalInput(route[field])}
            onChange={({ target }) =>
              set({ [field]: target.value && new Date(target.value).toJSON() })
            }
          />
        </label>
      ))}
    </div>
  );
}

interface Props {
  readonly events: readonly LogEvent[];
  /** The revision that is being replayed. It is undefined when the list has the events of all sessions. */
  readonly selected?: number;
}

export function Timeline({ events, selected }: Props): ReactNode {
  const route = useRoute();
  const isOneSession = selected !== undefined;
  if (events.length === 0) return <p className="empty">No events match.</p>;
  return (
    <ol className="timeline" aria-label="Events">
      {events.map((event) => {
        const { session, revision, time, actor, branch, type } = event;
        return (
          <li key={`${revision} ${session}`}>
            <Link
              replace={isOneSession}
              to={{
                ...(isOneSession && route),
                session,
                view: 'audit',
                revision: String(revision),
              }}
              aria-current={revision === selected && 'step'}
              title={type}
            >
              <bdi className={isOneSession ? 'mono quiet revision' : 'mono clip key'}>
                {isOneSession ? revision : session}
              </bdi>
              <span className="what">
                {branch !== null && <bdi className="tag">{branch}</bdi>}{' '}
                <span className="strong">
                  <Who actor={actor} />
                </span>{' '}
                <bdi>{sentenceOf(event)}</bdi>
              </span>
              <time className="quiet" dateTime={time}>
                {localTime(time)}
              </time>
            </Link>
          </li>
        );
      })}
    </ol>
  );
}
