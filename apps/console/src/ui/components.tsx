import { useSyncExternalStore, type ReactNode, type SubmitEvent } from 'react';
import { actorLabel } from '#client';
import type { Actor } from '../answers.js';
import { ago, localTime } from './text.js';

export function Who({ actor }: { actor: Actor }): ReactNode {
  const [name, { verified }] = [actorLabel(actor), actor];
  // The "verified" mark is drawn by CSS, so that it cannot be faked by putting it into a name.
  return (
    <bdi
      className={verified ? 'who verified' : 'who'}
      title={`${verified ? 'Verified by a token' : 'Not verified'}: ${name}`}
    >
      {name}
    </bdi>
  );
}

const MINUTE_MS = 60_000;

function everyMinute(onChange: () => void): () => void {
  const timer = setInterval(onChange, MINUTE_MS);
  return () => clearInterval(timer);
}

export function When({ time }: { time: string }): ReactNode {
  const text = useSyncExternalStore(everyMinute, () => ago(time, Date.now()));
  return (
    <time dateTime={time} title={localTime(time)}>
      {text}
    </time>
  );
}

export function Failure({ error }: { error: Error | null | undefined }): ReactNode {
  return (
    error && (
      <p className="banner danger" role="alert">
        {error.message}
      </p>
    )
  );
}

export function Loading({ error }: { error: Error | null }): ReactNode {
  return error ? <Failure error={error} /> : <p className="empty loading">Loading…</p>;
}

/** Makes a submit handler that calls `action` and keeps the browser from reloading the page. */
export function submitTo(action: () => void): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    action();
  };
}
