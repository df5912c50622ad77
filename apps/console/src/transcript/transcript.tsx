import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { EntryLink } from '../session/refs.js';
import { Failure, Loading } from '../ui/components.js';
import { Rows } from '../ui/rows.js';
import { useThrottled } from '../ui/use-throttled.js';
import { PassageView, type PassageProps } from './passage.js';
import { useOutline, usePages } from '../session/use-transcript.js';

const ESTIMATED_ROW_HEIGHT = 64;
const LOOK_AHEAD = 15;
/** Loading is throttled, so that dragging the scroll bar does not fetch every page that it passes. */
const LOAD_EVERY_MS = 60;

interface Props extends Pick<PassageProps, 'on' | 'hasNames' | 'renderActions'> {
  readonly label: string;
  /** The id of the transcript's last entry. */
  readonly head: string;
  /** If set, the history shared with this entry is left out, and the list opens at the top. */
  readonly after?: string;
  /** The entry to highlight and scroll to. */
  readonly at?: string | undefined;
  readonly divider?: { readonly entry: string; readonly content: ReactNode } | undefined;
  readonly empty: string;
}

interface ListProps extends Props {
  /** The range of positions to show. `end` is exclusive. */
  readonly start: number;
  readonly end: number;
  readonly target: number | undefined;
  readonly dividerAfter: number | undefined;
}

function List(props: ListProps): ReactNode {
  const { label, head, after, at, start, end, target, dividerAfter, divider, on, renderActions } =
    props;
  const count = end - start;
  const opensAt = target === undefined ? (after === undefined ? count : 0) : target - start;
  // A list that opens in the middle sticks to its end only after new messages arrive, or it would jump as rows are measured.
  const [opened, setOpened] = useState({ target, head });
  if (opened.target !== target) setOpened({ target, head });
  const followsEnd = opensAt === count || (opened.target === target && opened.head !== head);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => ESTIMATED_ROW_HEIGHT,
    initialOffset: opensAt * ESTIMATED_ROW_HEIGHT,
    overscan: 6,
    scrollPaddingStart: 48,
    anchorTo: followsEnd ? 'end' : 'start',
    followOnAppend: true,
    scrollEndThreshold: 24,
  });
  const { startIndex = opensAt, endIndex = opensAt } = list.range ?? {};
  const first = useThrottled(startIndex, LOAD_EVERY_MS);
  const visibleRows = endIndex - startIndex;
  const pages = usePages(
    head,
    Math.max(start, start + first - LOOK_AHEAD),
    Math.min(end - 1, start + first + visibleRows + LOOK_AHEAD),
  );

  // Scroll to the target twice: first by estimated row heights, and again when its page has loaded.
  const hasTarget = target !== undefined && pages.at(target) !== undefined;
  const arrived = useRef<number>(undefined);
  useEffect(() => {
    if (target === undefined || arrived.current === target) return;
    list.scrollToIndex(Math.max(0, target - start), { align: 'start' });
    arrived.current = hasTarget ? target : undefined;
  }, [list, target, start, hasTarget]);

  return (
    <>
      <Failure error={pages.error} />
      <Rows label={label} className="transcript" scroller={scroller} list={list}>
        {(index) => {
          const passage = pages.at(start + index);
          if (!passage)
            return (
              <div
                className="placeholder"
                style={{ height: list.measurementsCache[index]?.size }}
              />
            );
          return (
            <>
              <PassageView
                passage={passage}
                isMarked={passage.id === at}
                on={on}
                head={head}
                hasNames={props.hasNames}
                renderActions={renderActions}
              />
              {passage.position === dividerAfter && <p className="divider">{divider?.content}</p>}
            </>
          );
        }}
      </Rows>
    </>
  );
}

export function Transcript(props: Props): ReactNode {
  const { head, after, at, divider, empty } = props;
  const { data, error } = useOutline(head, after);
  const located = useOutline(head, at);
  const divided = useOutline(head, divider?.entry).data?.shared;
  if (!data || located.isLoading) return <Loading error={error} />;

  const start = data.shared?.length ?? 0;
  if (data.length <= start) return <p className="empty">{empty}</p>;
  const lastOf = (shared: typeof divided, entry: string | undefined): number | undefined =>
    shared && shared.entry === entry ? Math.max(0, shared.length - 1) : undefined;
  const target = lastOf(located.data?.shared, at);
  const isElsewhere = at !== undefined && target === undefined && !located.isPlaceholderData;
  return (
    <>
      {isElsewhere &&
        (located.error ? (
          <Failure error={located.error} />
        ) : (
          <p className="banner">
            <span>
              This path does not hold <EntryLink id={at} />.
            </span>
          </p>
        ))}
      <List
        {...props}
        head={data.head}
        start={start}
        end={data.length}
        target={target}
        dividerAfter={divided?.length ? lastOf(divided, divider?.entry) : undefined}
      />
    </>
  );
}
