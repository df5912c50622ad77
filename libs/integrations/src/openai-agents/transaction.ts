// A transaction's id is stored in the `meta` of the first message that it writes, so that both commit together.

import { createHash } from 'node:crypto';
import type { SessionHistoryTransactionArgs } from '@openai/agents';
import { AnabranchError, type Session } from '#client';
import { ignoring, invalid } from '../errors.js';
import { canonical, FORMAT, textOf } from './items.js';

export interface Receipt {
  readonly id: string;
  /** A hash of the transaction's content, to detect an id that is reused for a different transaction. */
  readonly digest: string;
}

interface Transaction {
  readonly receipt: Receipt;
  readonly expected: readonly string[];
  readonly added: readonly string[];
}

const digestOf = (...parts: string[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('base64url');

/** Returns a transaction's two lists: the items that it expects at the end and those that it adds. Neither is validated. */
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
    throw invalid(
      'Give an "operationId", and a transaction of the type append_items with "items", or replace_suffix with "expectedSuffix" and "replacement".',
    );
  }
  const receipt = {
    id: `${FORMAT}:${digestOf(branch, operationId)}`,
    digest: digestOf(transaction.type, canonical(expected), canonical(added)),
  };
  return { receipt, expected, added };
}

/** Whether the transaction is already stored. A lookup by id finds its message even after a rewind has removed it. */
export async function wasApplied(session: Session, { id, digest }: Receipt): Promise<boolean> {
  const found = await session
    .messages({ ref: `id:${id}`, last: 1 })
    .catch(ignoring('ref_not_found'));
  if (!found) return false;
  if ((found.meta[0] as Receipt).digest === digest) return true;
  throw new AnabranchError(
    'idempotency_mismatch',
    `This operationId was used for another transaction, at ${found.head}. Use a new id for a new transaction.`,
  );
}
