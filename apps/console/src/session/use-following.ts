import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useRef, useState, useSyncExternalStore } from 'react';
import type { LogEvent, Session } from '#client';
import { refreshLive } from './open-session.js';

/** The least time between refreshes. A busy session has many events a second, and one refresh covers them all. */
const REFRESH_GAP_MS = 300;
const RETRY_MS = 3000;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function onVisibility(onChange: () => void): () => void {
  document.addEventListener('visibilitychange', onChange);
  return () => document.removeEventListener('visibilitychange', onChange);
}

/** Refreshes the live queries on each event after the revision `from`. Returns the session's deletion event, if any. */
export function useFollowing(session: Session, from: number | undefined): LogEvent | undefined {
  const cache = useQueryClient();
  const [deletion, setDeletion] = useState<LogEvent>();
  // Browsers open only six connections to a server, so a hidden tab closes its event stream.
  const isVisible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const seen = useRef<number>(undefined);
  useEffect(() => void (seen.current ??= from), [from]);
  const shouldFollow = isVisible && from !== undefined && !deletion;

  useEffect(() => {
    if (!shouldFollow) return undefined;
    const stop = new AbortController();
    let [isQueued, refreshes] = [false, Promise.resolve()];
    function refresh(): void {
      if (isQueued) return;
      isQueued = true;
      refreshes = refreshes.then(async () => {
        isQueued = false;
        await refreshLive(cache, session);
        await sleep(REFRESH_GAP_MS);
      });
    }
    async function follow(): Promise<void> {
      for await (const event of session.events({ after: seen.current, signal: stop.signal })) {
        seen.current = event.revision;
        if (event.type === 'SessionDeleted') setDeletion(event);
        else refresh();
      }
    }
    void (async () => {
      while (!stop.signal.aborted) {
        // On an error such as an expired token, refresh the queries: they fail in the same way, and display it.
        await follow().catch(refresh);
        await sleep(RETRY_MS);
      }
    })();
    return () => stop.abort();
  }, [cache, session, shouldFollow]);
  return deletion;
}
