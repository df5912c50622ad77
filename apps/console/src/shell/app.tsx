import { QueryClientProvider } from '@tanstack/react-query';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { FleetAudit } from '../audit/fleet-audit.js';
import { SessionPage } from './session-page.js';
import { SessionList } from '../sessions/session-list.js';
import { connect, ConnectionContext } from '../connection/connection.js';
import { storedIdentity, storeIdentity, type Identity } from '../connection/identity.js';
import { useRoute } from '../ui/route.js';
import { SignIn } from './sign-in.js';
import { TopBar } from './top-bar.js';

function Page(): ReactNode {
  const { session, view } = useRoute();
  useEffect(() => {
    document.title = [session, view, 'Anabranch'].filter(Boolean).join(' · ');
  }, [session, view]);
  if (session !== undefined) return <SessionPage key={session} sessionKey={session} />;
  return view === 'audit' ? <FleetAudit /> : <SessionList />;
}

export function App(): ReactNode {
  const [identity, setIdentity] = useState(storedIdentity);
  const [refusal, setRefusal] = useState<{ of: Identity; reason: string }>();
  const [isReachable, setReachable] = useState(true);
  const connection = useMemo(
    () =>
      connect(identity, {
        onUnauthenticated: (reason) => setRefusal({ of: identity, reason }),
        onReachable: setReachable,
      }),
    [identity],
  );
  useEffect(() => {
    if (isReachable) void connection.cache.refetchQueries({ type: 'active', stale: true });
  }, [connection, isReachable]);

  function changeIdentity(change: Partial<Identity>): void {
    const next = { ...identity, ...change };
    storeIdentity(next);
    setIdentity(next);
  }

  const isRefused = refusal?.of === identity;
  return (
    <ConnectionContext value={connection}>
      <QueryClientProvider client={connection.cache}>
        <TopBar onIdentity={isRefused ? undefined : changeIdentity} />
        {!isReachable && (
          <p className="banner warning" role="status">
            The server does not answer, so this may be out of date.
          </p>
        )}
        {isRefused ? (
          <SignIn
            reason={identity.token && refusal.reason}
            onToken={(token) => changeIdentity({ token })}
          />
        ) : (
          <Page key={JSON.stringify(identity)} />
        )}
      </QueryClientProvider>
    </ConnectionContext>
  );
}
