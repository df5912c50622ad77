// A transaction leaves its id in the `meta` of the first message that it writes, so both commit together.

import { createHash } from 'node:crypto';
import type { SessionHistoryTransactionArgs } from '@openai/agents';
import { AnabranchError, type Session } from '#client';
import { hasCode } from '../has-code.js';
import { canonical, FORMAT, textOf } from './items.js';

export interface Receipt {
  readonly id: string;
  /** Of the transaction. */
  readonly digest: string;
}

export interface Transaction {
  readonly receipt: Receipt;
  readonly expected: readonly string[];
  readonly added: readonly string[];
}

const digestOf = (...parts: string[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('base64url');

/** Callers without types can send anything. */
function listsIn(transaction: object | undefined): unknown[] {
  const { type, items, expectedSuffix, replacement }: Record<string, unknown> = { ...transaction };
  if (type === 'append_items') return [[], items];
  return type === 'replace_suffix' ? [expectedSuffix, replacement] : [];
}

export function transactionOf(
  branch: string,
  { operationId, transaction }: SessionHistoryTransactionArgs,
): Transaction {
  const [expected, added] = listsIn(transaction).map((list) =>
    Array.isArray(list) ? list.map(textOf) : undefined,
  );
  if (typeof operationId !== 'string' || !operationId.trim() || !expected || !added) {
    throw new AnabranchError(
      'invalid_request',
      'Give an "operationId", and a transaction of the type append_items with "items", or replace_suffix with "expectedSuffix" and "replacement".',
    );
  }
  const receipt = {
    id: `${FORMAT}:${digestOf(branch, operationId)}`,
    digest: digestOf(transaction.type, canonical(expected), canonical(added)),
  };
  return { receipt, expected, added };
}

/** A message is found by its id even after a rewind has left it behind. */
export async function wasApplied(session: Session, { id, digest }: Receipt): Promise<boolean> {
  const found = await session.messages({ ref: `id:${id}`, last: 1 }).catch((error: unknown) => {
    if (!hasCode(error, 'ref_not_found')) throw error;
  });
  if (!found) return false;
  if ((found.meta[0] as Receipt).digest === digest) return true;
  throw new AnabranchError(
    'idempotency_mismatch',
    `This operationId was used for another transaction, at ${found.head}. Use a new id for a new transaction.`,
  );
}
