// What the saver stores between the messages of a branch. These shapes are read for ever.

import type { Checkpoint } from '@langchain/langgraph-checkpoint';

/** A context, by its number of messages and a hash over them. */
export interface Extent {
  readonly length: number;
  readonly digest: string;
}

interface Step {
  readonly ns: string;
  /** Of the checkpoint. */
  readonly id: string;
  /** The context at this record. `$message` and `$messages` in its values count in that. */
  readonly context: Extent;
  /** Messages and long texts that are not in the context, for `$held` to refer to. */
  readonly held?: readonly unknown[];
  /** This many entries just before the record are messages that no checkpoint has yet. */
  readonly pending?: number;
}

export interface CheckpointRecord
  extends Step, Pick<Checkpoint, 'v' | 'ts' | 'channel_versions' | 'versions_seen'> {
  readonly langgraph: 'checkpoint';
  readonly parent?: string;
  readonly metadata: unknown;
  readonly values: Readonly<Record<string, unknown>>;
  /** The entry with the value of each unchanged channel. A version would not do: two lines reuse it. */
  readonly unchanged?: Readonly<Record<string, string>>;
  /** The channel that the context stands for. */
  readonly conversation?: string;
  /** Several tasks run next. */
  readonly parallel?: true;
  /** The entries of writes that were stored before their checkpoint. */
  readonly early?: readonly string[];
  /** The head before this record rewound the branch. The thread's earlier records go on from there. */
  readonly left?: string;
}

export interface WritesRecord extends Step {
  readonly langgraph: 'writes';
  readonly task: string;
  readonly path: string;
  readonly writes: readonly (readonly [channel: string, value: unknown])[];
}

/** Its id in `meta` tells, without a search, that a namespace has been used. */
export interface NamespaceRecord {
  readonly langgraph: 'namespace';
  readonly ns: string;
}

export type StepRecord = CheckpointRecord | WritesRecord;

export interface Stored<Kind extends StepRecord = StepRecord> {
  readonly entry: string;
  readonly record: Kind;
}

export const FORMAT = 'langchain';

export const addressOf = ({ ns, id }: Pick<Step, 'ns' | 'id'>): string => JSON.stringify([ns, id]);
