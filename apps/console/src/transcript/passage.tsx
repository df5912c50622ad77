import { memo, useCallback, useState, type ReactNode } from 'react';
import type { Part, Passage } from '../answers.js';
import { useFixed, useSession } from '../session/open-session.js';
import { BranchLink, EntryLink } from '../session/refs.js';
import { Link, type Place } from '../shell/place.js';
import { Failure, When, Who } from '../ui/bits.js';
import { indentedText } from '../ui/exact-json.js';
import { CitationContext } from './markdown.js';
import { PartView } from './parts.js';
import { Fold, Plain } from './plain.js';

const lacksImage = (part: Part): boolean =>
  part.type === 'result'
    ? part.parts.some(lacksImage)
    : part.type === 'media' && part.kind === 'image' && part.url === null;

/** Some formats put a tool's result into a message of the user. */
function roleOf({ kind, through, messages }: Passage): string {
  if (through !== undefined) return 'compaction';
  if (kind !== 'message') return kind;
  const parts = messages.flatMap((message) => message.parts);
  const isResults = parts.length > 0 && parts.every(({ type }) => type === 'result');
  return isResults ? 'tool' : (messages[0]?.role ?? 'message');
}

function Provenance({ passage: { kind, job, through, origin } }: { passage: Passage }): ReactNode {
  const { session } = useSession();
  if (through !== undefined)
    return (
      <p className="note">
        This stands for the conversation up to <EntryLink id={through} />.
      </p>
    );
  if (job === undefined) return null;
  return (
    <p className="note">
      {origin && (
        <>
          First written by <Who actor={origin.actor} /> on <BranchLink name={origin.branch} /> as{' '}
          <EntryLink id={origin.entry} />.{' '}
        </>
      )}
      <Link to={{ session: session.key, view: 'merge', job }}>
        {kind === 'merge' ? 'Open this merge beside its sources' : 'Open the merge'}
      </Link>
    </p>
  );
}

function Body({ passage }: { passage: Passage }): ReactNode {
  const { messages, state, kind } = passage;
  if (state !== undefined) {
    return (
      <Fold className="call" label={<bdi>{state.slice(0, 200)}</bdi>}>
        {() => <Plain text={indentedText(state)} />}
      </Fold>
    );
  }
  return messages.map(({ role, parts, aborted }, at) => (
    // The short line of the user that comes with a summary is only there to keep whose turn it is.
    <div key={at} className={kind === 'merge' && role === 'user' ? 'message quiet' : 'message'}>
      {parts.map((part, index) => (
        <PartView key={index} part={part} isOutput={role === 'system'} />
      ))}
      {aborted && <span className="tag warning">interrupted</span>}
    </div>
  ));
}

export interface PassageProps {
  readonly passage: Passage;
  readonly isMarked: boolean;
  /** The ref that its own link opens. */
  readonly on: string;
  readonly renderActions?: ((passage: Passage) => ReactNode) | undefined;
}

export const PassageView = memo(function PassageView({
  passage,
  isMarked,
  on,
  renderActions,
}: PassageProps): ReactNode {
  const { id, kind, job, through, cut, compacted } = passage;
  const { key } = useSession().session;
  const [wantsAll, setWantsAll] = useState(false);
  const enabled = cut && (wantsAll || passage.messages.some(({ parts }) => parts.some(lacksImage)));
  const whole = useFixed(
    ['whole', id],
    (session) => session.transcript({ ref: id, limit: 1, full: true }),
    { enabled },
  );
  const shown = whole.data?.items[0] ?? passage;
  const cited = useCallback(
    (at: string): Place =>
      kind === 'merge' ? { session: key, view: 'merge', job, at } : { session: key, ref: on, at },
    [key, kind, job, on],
  );
  const role = roleOf(passage);
  const classes = ['passage', `role-${role}`, isMarked && 'marked', compacted && 'compacted'];
  return (
    <article className={classes.filter(Boolean).join(' ')} aria-label={`${role} ${id}`}>
      <span className="role">{role}</span>
      <div className="body">
        <CitationContext value={kind === 'merge' || through !== undefined ? cited : undefined}>
          <Body passage={shown} />
        </CitationContext>
        {shown.cut && (
          <button className="link" onClick={() => setWantsAll(true)}>
            This is cut short. Load all of it
          </button>
        )}
        <Failure error={whole.error} />
        <Provenance passage={passage} />
      </div>
      <p className="byline">
        <span className="author">
          <Who actor={passage.actor} />
        </span>{' '}
        <EntryLink id={id} on={on} />
        {compacted && (
          <span className="tag" title="In the context, a summary stands for it">
            compacted
          </span>
        )}
      </p>
      <div className="actions">
        <span title={`Written on ${passage.branch}`}>
          <When time={passage.time} />
        </span>
        {renderActions?.(passage)}
      </div>
    </article>
  );
});
