// A virtual list: only the visible rows are in the DOM. The keys j, k, Home and End move the focus.

import type { Virtualizer } from '@tanstack/react-virtual';
import type { KeyboardEvent, ReactNode, RefObject } from 'react';

interface Props {
  readonly label: string;
  readonly className: string;
  readonly scroller: RefObject<HTMLDivElement | null>;
  readonly list: Virtualizer<HTMLDivElement, Element>;
  readonly children: (index: number) => ReactNode;
}

export function Rows({ label, className, scroller, list, children }: Props): ReactNode {
  function moveFocus(event: KeyboardEvent): void {
    if (event.metaKey || event.ctrlKey || event.altKey) return;
    const row = (event.target as Element).closest<HTMLElement>('[data-index]');
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    const [next, previous] = row
      ? [Number(row.dataset.index) + 1, Number(row.dataset.index) - 1]
      : [startIndex, endIndex];
    const last = list.options.count - 1;
    const keys: Partial<Record<string, number>> = { j: next, k: previous, Home: 0, End: last };
    const index = keys[event.key];
    if (index === undefined || index < 0 || index > last) return;
    event.preventDefault();
    const focus = (): boolean => {
      const target = scroller.current?.querySelector<HTMLElement>(`[data-index="${index}"]`);
      (target ?? scroller.current)?.focus({ preventScroll: true });
      return Boolean(target);
    };
    list.scrollToIndex(index, focus() ? {} : { onSettled: focus });
  }

  const items = list.getVirtualItems();
  return (
    <div
      ref={scroller}
      className={`rows ${className}`}
      role="region"
      aria-label={label}
      tabIndex={0}
      onKeyDown={moveFocus}
    >
      <div style={{ height: list.getTotalSize() }}>
        {/* Rows are offset by padding, because a transform would break `position: sticky` inside them. */}
        <div role="list" style={{ paddingTop: items[0]?.start ?? 0 }}>
          {items.map(({ key, index }) => (
            <div
              key={key}
              ref={list.measureElement}
              data-index={index}
              role="listitem"
              aria-posinset={index + 1}
              aria-setsize={list.options.count}
              tabIndex={-1}
            >
              {children(index)}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
