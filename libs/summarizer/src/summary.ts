import { estimateText } from '#formats';
import { startWithin } from './budget.js';
import { checkCitations } from './checks/citations.js';
import { ExtractiveSummarizer } from './extractive-summarizer.js';
import { ledgerOf, withoutLedgerHeadings, type Ledger } from './ledger.js';
import {
  SummaryFailure,
  type Draft,
  type Run,
  type Summarizer,
  type SummaryRequest,
} from './summarizer.js';

const LEDGER_SHARE = { usual: 1 / 2, most: 2 / 3 };

export interface Summary extends Draft {
  readonly ledger: Ledger;
  /** The prose, and then the ledger. */
  readonly text: string;
}

/** A summariser's prose with its citations checked, and the ledger, which no summariser can leave out. */
export async function summarize(
  summarizer: Summarizer | undefined,
  request: SummaryRequest,
  run: Run,
): Promise<Summary> {
  const { threads, maxTokens, mayCite } = request;
  const aim = Math.min(request.aimFor ?? maxTokens, maxTokens);
  const ledger = ledgerOf(
    threads,
    Math.floor(aim * LEDGER_SHARE.usual),
    Math.floor(aim * LEDGER_SHARE.most),
  );
  const appendix = ledger.text && `\n\n${ledger.text}`;
  const taken = estimateText(appendix);
  const draft = await (summarizer ?? new ExtractiveSummarizer()).draft(
    { ...request, maxTokens: maxTokens - taken, aimFor: aim - taken },
    run,
  );

  const checked = checkCitations(withoutLedgerHeadings(draft.prose), mayCite);
  // A citation that is written anew can cost more than it did.
  const prose = startWithin(checked.text.trim().toWellFormed(), maxTokens - taken);
  if (prose === '') {
    throw new SummaryFailure(
      `${draft.summarizer} wrote nothing but citations. Use another model, and ask again.`,
    );
  }
  return { ...draft, prose, ledger, text: prose + appendix, droppedCitations: checked.dropped };
}
