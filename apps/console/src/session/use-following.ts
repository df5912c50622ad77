import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useRef, useState, useSyncExternalStore } from 'react';
import type { LogEvent, Session } from '#client';
import { hasCode } from '../connection/connection.js';
import { refreshAfterErasure, refreshLive } from './open-session.js';

/** The least time between refreshes. A busy session has many events a second, and one refresh covers them all. */
const REFRESH_GAP_MS = 300;
const RETRY_MS = 3000;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function onVisibility(onChange: () => void): () => void {
  document.addEventListener('visibilitychange', onChange);
  return () => document.removeEventListener('visibilitychange', onChange);
}

/** A server that refuses to follow from a revision that it has not reached gives its own `revision` as a fact. */
const isLostHistory = (error: unknown): boolean =>
  (hasCode(error, 'invalid_request') && error.facts.revision !== undefined) ||
  hasCode(error, 'history_changed');

interface Following {
  readonly deletion: LogEvent | undefined;
  /** True if the server has gone back to a backup, so that cached entries and events may no longer exist. */
  readonly hasHistoryChanged: boolean;
}

/** Refreshes the live queries on each event after the revision `from`, until the session is deleted or loses its history. */
export function useFollowing(session: Session, from: number | undefined): Following {
  const cache = useQueryClient();
  const [deletion, setDeletion] = useState<LogEvent>();
  const [hasHistoryChanged, setHasHistoryChanged] = useState(false);
  // Browsers open only six connections to a server, so a hidden tab closes its event stream.
  const isVisible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const seen = useRef<{ after?: number; afterHash?: string }>(undefined);
  useEffect(() => {
    // Start one event early, to get the hash with which a later connection can notice a restored backup.
    if (from !== undefined) seen.current ??= from > 0 ? { after: from - 1 } : {};
  }, [from]);
  const shouldFollow = isVisible && from !== undefined && !deletion && !hasHistoryChanged;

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
      for await (const event of session.events({ ...seen.current, signal: stop.signal })) {
        seen.current = { after: event.revision, afterHash: event.hash };
        if (event.type === 'BodiesErased') void refreshAfterErasure(cache, session);
        if (event.type === 'SessionDeleted') setDeletion(event);
        else refresh();
      }
    }
    void (async () => {
      while (!stop.signal.aborted) {
        await follow().catch((error: unknown) => {
          if (isLostHistory(error)) setHasHistoryChanged(true);
          // On an error such as an expired token, refresh the queries: they fail in the same way, and display it.
          else refresh();
        });
        await sleep(RETRY_MS);
      }
    })();
    return () => stop.abort();
  }, [cache, session, shouldFollow]);
  return { deletion, hasHistoryChanged };
}
