import { useState, type ReactNode } from 'react';
import { submitTo } from '../ui/components.js';

interface Props {
  /** Why the last token was refused. */
  readonly reason: string | undefined;
  readonly onToken: (token: string) => void;
}

export function SignIn({ reason, onToken }: Props): ReactNode {
  const [token, setToken] = useState('');
  return (
    <main className="page">
      <form
        className="card form narrow"
        onSubmit={submitTo(() => onToken(token.trim().replace(/^Bearer +/i, '')))}
      >
        <h1>Sign in</h1>
        <p className="quiet">This server needs a token. It is kept until you close this tab.</p>
        {reason && (
          <p className="banner danger" role="alert">
            {reason}
          </p>
        )}
        <label>
          Token
          <input
            type="password"
            autoComplete="off"
            autoFocus
            required
            pattern="\s*([Bb]earer +)?[!-~]+\s*"
            title="One word of ASCII"
            value={token}
            onChange={({ target }) => setToken(target.value)}
          />
        </label>
        <button className="primary">Sign in</button>
        <p className="quiet">Whoever has the server’s secret can make one:</p>
        <pre>anabranch token create --actor YOU --scope read,write,approve --session '*'</pre>
      </form>
    </main>
  );
}
