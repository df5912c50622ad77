import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './shell/app.js';
import { Boundary } from './ui/boundary.js';
import './styles/base.css';
import './styles/shell.css';
import './styles/graph.css';
import './styles/transcript.css';
import './styles/views.css';

const root = document.getElementById('app');
if (root) {
  createRoot(root).render(
    <StrictMode>
      <Boundary
        fallback={
          <p className="empty" role="alert">
            The console could not show this. Reload the page, or <a href="./">go to the sessions</a>
            .
          </p>
        }
      >
        <App />
      </Boundary>
    </StrictMode>,
  );
}
