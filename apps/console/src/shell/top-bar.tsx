import { useLayoutEffect, useState, type ReactNode } from 'react';
import logo from '../logo.svg';
import { Dialog } from '../ui/dialog.js';
import { writeStorage, readStorage } from '../ui/storage.js';
import { useConnection } from '../connection/connection.js';
import { nameOf, type Identity } from '../connection/identity.js';
import { Link, useRoute } from '../ui/route.js';

type ChangeIdentity = (change: Partial<Identity>) => void;

function ThemeChoice(): ReactNode {
  const [theme, setTheme] = useState(() => readStorage('localStorage', 'theme') ?? 'auto');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    writeStorage('localStorage', 'theme', theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="auto">Auto</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

function Account({ onIdentity }: { onIdentity: ChangeIdentity }): ReactNode {
  const { identity } = useConnection();
  const [name, setName] = useState<string>();
  const who = <bdi className="clip">{nameOf(identity)}</bdi>;
  if (identity.token !== undefined) {
    return (
      <>
        {who}
        <button onClick={() => onIdentity({ token: undefined })}>Sign out</button>
      </>
    );
  }
  return (
    <>
      <button
        title="The name that your changes are recorded under"
        onClick={() => setName(identity.actor)}
      >
        as {who}
      </button>
      {name !== undefined && (
        <Dialog
          title="Who are you?"
          action="Use this name"
          onClose={() => setName(undefined)}
          onSubmit={() => {
            onIdentity({ actor: name.trim() });
            setName(undefined);
          }}
        >
          <p className="quiet">Your changes are recorded under this name, which nobody checks.</p>
          <label>
            Name
            <input
              required
              maxLength={255}
              pattern="\P{Cc}*\S\P{Cc}*"
              value={name}
              onChange={({ target }) => setName(target.value)}
            />
          </label>
        </Dialog>
      )}
    </>
  );
}

/** `onIdentity` changes the user. It is undefined while the sign-in form is shown, which hides the account controls. */
export function TopBar({ onIdentity }: { onIdentity: ChangeIdentity | undefined }): ReactNode {
  const { session, view } = useRoute();
  const current = session === undefined && (view ?? 'sessions');
  return (
    <header className="top-bar">
      <Link to={{}} className="brand" aria-label="Anabranch">
        <img src={logo} alt="" width={20} height={20} />
        <span>Anabranch</span>
      </Link>
      <nav aria-label="All sessions">
        <Link to={{}} aria-current={current === 'sessions' && 'page'}>
          Sessions
        </Link>
        <Link to={{ view: 'audit' }} aria-current={current === 'audit' && 'page'}>
          Activity
        </Link>
      </nav>
      {onIdentity && <Account onIdentity={onIdentity} />}
      <ThemeChoice />
    </header>
  );
}
