import { useState, type ReactNode } from 'react';
import { OptionalField, RadioGroup } from '../actions/fields.js';
import { useSession, useWrite } from '../session/open-session.js';
import { BranchPicker } from '../session/refs.js';
import { useHasScope } from '../connection/connection.js';
import { navigate, useRoute } from '../ui/route.js';
import { Failure, submitTo, When, Who } from '../ui/components.js';

const STRATEGIES = [
  ['summarize', 'One summary, which keeps the dead ends'],
  ['verbatim', 'The messages themselves'],
] as const;

const MAX_WITHOUT_SEARCH = 8;

export function MergeForm({ shown }: { shown: string }): ReactNode {
  const { session, graph, branches } = useSession();
  const route = useRoute();
  const mayWrite = useHasScope('write');
  const target = branches.get(shown) ?? graph.branches[0];
  const sources = (route.from?.split(' ') ?? []).filter((name) => name !== target?.name);
  const [strategy, setStrategy] = useState<(typeof STRATEGIES)[number][0]>('summarize');
  const [instructions, setInstructions] = useState('');
  const [filter, setFilter] = useState('');
  const preview = useWrite(
    () =>
      session.merge(sources, {
        branch: target?.name,
        ifEpoch: target?.epoch,
        strategy,
        instructions: (strategy === 'summarize' && instructions.trim()) || undefined,
        preview: true,
      }),
    ({ id, branch, epoch }) =>
      navigate({ session: session.key, view: 'merge', ref: branch, job: id, epoch: String(epoch) }),
  );

  function choose(name: string, isChosen: boolean): void {
    const next = isChosen ? [...sources, name] : sources.filter((other) => other !== name);
    navigate({ ...route, from: next.join(' ') }, { replace: true });
  }

  const others = graph.branches.filter((branch) => branch !== target).toReversed();
  const matching = others.filter(
    ({ name, title }) =>
      sources.includes(name) ||
      `${name} ${title ?? ''}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const names = [
    ...sources.filter((name) => !branches.has(name)),
    ...matching.map(({ name }) => name),
  ];
  return (
    <form className="pane padded form" onSubmit={submitTo(() => preview.mutate())}>
      <h2>New merge</h2>
      <BranchPicker
        label="Into"
        value={target?.name ?? ''}
        onChoose={(ref) => navigate({ ...route, ref }, { replace: true })}
      />
      <fieldset>
        <legend>From</legend>
        {others.length > MAX_WITHOUT_SEARCH && (
          <input
            type="search"
            aria-label="Find a branch"
            placeholder="Find a branch"
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
        )}
        {others.length === 0 && (
          <p className="quiet">There is no other branch. Fork one from any message.</p>
        )}
        <div className="source-list">
          {names.map((name) => {
            const branch = branches.get(name);
            return (
              <label key={name} className="choice">
                <input
                  type="checkbox"
                  checked={sources.includes(name)}
                  onChange={(event) => choose(name, event.target.checked)}
                />
                <span className="clip">
                  <bdi className="mono">{name}</bdi>{' '}
                  {branch && (
                    <span className="quiet">
                      {branch.title !== null && (
                        <>
                          <bdi>{branch.title}</bdi> ·{' '}
                        </>
                      )}
                      <Who actor={branch.createdBy} /> · <When time={branch.updatedAt} />
                    </span>
                  )}
                </span>
              </label>
            );
          })}
        </div>
      </fieldset>
      <RadioGroup legend="Bring" choices={STRATEGIES} value={strategy} onChange={setStrategy} />
      {strategy === 'summarize' && (
        <OptionalField
          label="Instructions for the model that summarises"
          value={instructions}
          onChange={setInstructions}
        />
      )}
      <Failure error={preview.error} />
      <div className="buttons">
        <span className="quiet">
          {mayWrite
            ? 'Nothing lands until you have seen it.'
            : 'Merging needs a token with the scope “write”.'}
        </span>
        <button
          className="primary"
          disabled={!mayWrite || sources.length === 0 || preview.isPending}
        >
          Preview
        </button>
      </div>
    </form>
  );
}
