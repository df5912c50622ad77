// A transaction's id is stored in the `meta` of the first message that it writes, so that both commit together.

import { createHash } from 'node:crypto';
import type { SessionHistoryTransactionArgs } from '@openai/agents';
import { AnabranchError, type Session } from '#client';
import { entryNumber } from '../entry-number.js';
import { couldBecome, isErased } from '../erased.js';
import { ignoring, invalid } from '../errors.js';
import { asItemText, canonical, FORMAT, textOf } from './items.js';

export interface Transaction {
  readonly id: string;
  readonly type: string;
  readonly expected: readonly string[];
  readonly added: readonly string[];
}

/**
 * Says where a transaction's items are, to detect an id that is reused for a different transaction. It has no hash of them,
 * because that would outlast their erasure and confirm a guess at them.
 */
export interface Receipt {
  readonly id: string;
  readonly type: string;
  /** The head before the transaction, whose context ends with the `expected` items. */
  readonly before: string;
  readonly expected: number;
  /** The number of items that were only written again, and that come before the `added` ones. */
  readonly rewritten: number;
  readonly added: number;
}

/** The receipt that earlier releases stored. An erasure replaces its digest with `[erased]`. */
interface HashedReceipt {
  readonly digest: string;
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
  const id = `${FORMAT}:${digestOf(branch, operationId)}`;
  return { id, type: transaction.type, expected, added };
}

export const receiptOf = (
  { id, type, expected, added }: Transaction,
  before: string,
  rewritten: number,
): Receipt => ({ id, type, before, expected: expected.length, rewritten, added: added.length });

type Read = Record<'messages' | 'formats' | 'entries', readonly unknown[]>;

/** Whether the messages that were read end with these items, or with what an erasure has left of them. */
function endsWith({ messages, formats, entries }: Read, items: readonly string[]): boolean {
  return items.every((item, index) => {
    const at = index - items.length;
    const message = messages.at(at) as Record<string, unknown>;
    const stored = asItemText(message, String(formats.at(at)), String(entries.at(at)));
    // The stored side is not converted for the first test, as a reply may have been given and stored as a string.
    return (
      [JSON.stringify(message), stored].some((text) => canonical([text]) === canonical([item])) ||
      (isErased(message) && couldBecome(JSON.parse(item), message))
    );
  });
}

async function isReceiptOf(
  session: Session,
  entry: string,
  receipt: Receipt | HashedReceipt,
  { type, expected, added }: Transaction,
): Promise<boolean> {
  if ('digest' in receipt) {
    const digest = digestOf(type, canonical(expected), canonical(added));
    return receipt.digest === digest || isErased(receipt.digest);
  }
  if (receipt.type !== type || receipt.expected !== expected.length) return false;
  if (receipt.added !== added.length) return false;
  // The entries of one append have consecutive numbers.
  const last = `e${entryNumber(entry) + receipt.rewritten + added.length - 1}`;
  return (
    (added.length === 0 ||
      endsWith(await session.messages({ ref: last, last: added.length }), added)) &&
    (expected.length === 0 || endsWith(await session.context({ ref: receipt.before }), expected))
  );
}

/** Whether the transaction is already stored. A lookup by id finds its message even after a rewind has removed it. */
export async function wasApplied(session: Session, transaction: Transaction): Promise<boolean> {
  const found = await session
    .messages({ ref: `id:${transaction.id}`, last: 1 })
    .catch(ignoring('ref_not_found'));
  if (!found) return false;
  const receipt = found.meta[0] as Receipt | HashedReceipt;
  if (await isReceiptOf(session, found.head, receipt, transaction)) return true;
  throw new AnabranchError(
    'idempotency_mismatch',
    `This operationId was used for another transaction, at ${found.head}. Use a new id for a new transaction.`,
  );
}
