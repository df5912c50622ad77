// The records that the saver stores between a branch's messages. Every later version must still read these shapes.

import type { Checkpoint } from '@langchain/langgraph-checkpoint';

/** Identifies a context by its number of messages and a hash of them. */
export interface Extent {
  readonly length: number;
  readonly digest: string;
}

interface Step {
  readonly ns: string;
  /** The checkpoint's id. */
  readonly id: string;
  /** The context when this record was written. `$message` and `$messages` references are indexes into it. */
  readonly context: Extent;
  /** Messages and long texts that are not in the context. `$held` references are indexes into this list. */
  readonly held?: readonly unknown[];
  /** The number of entries just before this record that are messages not yet included in any checkpoint. */
  readonly pending?: number;
}

export interface CheckpointRecord
  extends Step, Pick<Checkpoint, 'v' | 'ts' | 'channel_versions' | 'versions_seen'> {
  readonly langgraph: 'checkpoint';
  readonly parent?: string;
  readonly metadata: unknown;
  readonly values: Readonly<Record<string, unknown>>;
  /** Maps each unchanged channel to the entry with its value. Versions cannot serve, as forks reuse their numbers. */
  readonly unchanged?: Readonly<Record<string, string>>;
  /** The name of the channel whose messages are stored as the branch's context. */
  readonly conversation?: string;
  /** Set when several tasks run after this checkpoint. */
  readonly parallel?: true;
  /** The entry ids of writes that were stored before their checkpoint. */
  readonly early?: readonly string[];
  /** Set when storing this record rewound the branch: the previous head, where the earlier records continue. */
  readonly left?: string;
}

export interface WritesRecord extends Step {
  readonly langgraph: 'writes';
  readonly task: string;
  readonly path: string;
  readonly writes: readonly (readonly [channel: string, value: unknown])[];
}

/** Marks a namespace as used. It is found by the id in its `meta`, without searching the history. */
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
