import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { liveKey, useImmutable, useSession } from '../session/open-session.js';
import { navigate, useRoute } from '../ui/route.js';
import { Loading } from '../ui/components.js';
import { BY_CURSOR, ShowMore } from '../ui/paging.js';
import { useThrottled } from '../ui/use-throttled.js';
import { Replay, revisionBefore } from './replay.js';
import { Filters, Timeline, useFilter } from './timeline.js';

const PAGE = 100;
const STEP_MS = 700;

interface SliderProps {
  readonly first: number;
  readonly last: number;
  readonly value: number;
  readonly onChange: (revision: number) => void;
}

function Slider({ first, last, value, onChange }: SliderProps): ReactNode {
  const [isPlaying, setPlaying] = useState(false);
  // Dragging is throttled, because browsers limit how often the URL may change.
  const [dragged, setDragged] = useState<number>();
  const settled = useThrottled(dragged, 150);
  const apply = useEffectEvent(() => {
    if (settled !== undefined) onChange(settled);
    if (settled === dragged) setDragged(undefined);
  });
  useEffect(() => apply(), [settled]);

  const step = useEffectEvent(() => (value < last ? onChange(value + 1) : setPlaying(false)));
  useEffect(() => {
    if (!isPlaying) return undefined;
    const timer = setInterval(step, STEP_MS);
    return () => clearInterval(timer);
  }, [isPlaying]);

  return (
    <div className="strip slider">
      <button
        onClick={() => {
          if (!isPlaying && value === last) onChange(first);
          setPlaying(!isPlaying);
        }}
      >
        {isPlaying ? 'Pause' : 'Play'}
      </button>
      <input
        type="range"
        aria-label="Revision"
        min={first}
        max={last}
        value={dragged ?? value}
        onChange={({ target }) => setDragged(target.valueAsNumber)}
      />
      <span className="mono">
        {dragged ?? value} of {last}
      </span>
    </div>
  );
}

export function SessionAudit(): ReactNode {
  const { session, graph } = useSession();
  const route = useRoute();
  const filter = useFilter();
  // If an earlier session with this key was deleted, the log does not start at revision 0.
  const first =
    useImmutable(['first event'], () => session.log({ limit: 1 })).data?.items[0]?.revision ?? 0;
  const last = graph.revision;
  const revision = /^\d+$/.test(route.revision ?? '')
    ? Math.min(Number(route.revision), last)
    : last;
  const select = (next: number): void =>
    navigate({ ...route, revision: String(next) }, { replace: true });

  // Without a revision in the URL, the view follows new events. A scroll, click or key press pins it to the latest one.
  const pinRevision = route.revision === undefined ? () => select(last) : undefined;

  // Without filters, the list shows the events around the slider. With filters, it shows all matches.
  const isFiltered = Object.values(filter).some(Boolean);
  const start = isFiltered ? 0 : Math.max(0, Math.floor(revision / (PAGE / 2)) - 1) * (PAGE / 2);
  const pages = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: liveKey(session, 'log', filter, start),
    queryFn: ({ pageParam: cursor }) =>
      session.log({ ...filter, after: revisionBefore(start), cursor, limit: PAGE }),
    placeholderData: keepPreviousData,
  });
  const events = pages.data?.pages.flatMap(({ items }) => items);

  const scroller = useRef<HTMLDivElement>(null);
  const firstShown = events?.[0]?.revision;
  useEffect(() => {
    scroller.current?.querySelector('[aria-current=step]')?.scrollIntoView({ block: 'nearest' });
  }, [revision, firstShown]);

  return (
    <>
      <Slider first={first} last={last} value={revision} onChange={select} />
      <div
        className="split halves"
        onWheel={pinRevision}
        onPointerDown={pinRevision}
        onKeyDown={pinRevision}
      >
        <section className="pane" aria-label="Timeline">
          <Filters />
          <div className="rows" ref={scroller}>
            {start > first && (
              <button className="more" onClick={() => select(start - 1)}>
                Show earlier
              </button>
            )}
            {events ? (
              <Timeline events={events} selected={revision} />
            ) : (
              <Loading error={pages.error} />
            )}
            <ShowMore of={pages} />
          </div>
        </section>
        <section className="pane" aria-label="Replay">
          <Replay revision={revision} defaultBranch={graph.branches[0]?.name ?? 'main'} />
        </section>
      </div>
    </>
  );
}
