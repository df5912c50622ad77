import type { EntryId, ErasedHeader, Finding, Findings, KeptName, NewReplacement } from '#domain';

const MOST_LISTED = { found: 1000, kept: 100 };
/** An erasure that changes more than this is stored as several, so that its replacements fit in memory. */
const MOST_PER_PART = { bytes: 32 * 2 ** 20, changes: 50_000, branches: 500 };

/** Collects what one `BodiesErased` event will record. Its findings go on from those of the parts before it. */
export class ErasurePart {
  readonly replaced: NewReplacement[] = [];
  readonly headers = new Map<number, ErasedHeader>();
  readonly entries = new Set<EntryId>();
  readonly retitledBranches = new Set<string>();
  retitlesSession = false;
  private bytes = 0;
  private count: number;
  private readonly found: Finding[];
  private readonly kept: KeptName[];
  private readonly keptValues = new Set<string>();

  /** `from` is the revision at which the search for this part begins. */
  constructor(
    readonly from: number,
    readonly earlierFindings: Findings = { count: 0, found: [], kept: [] },
  ) {
    [this.count, this.found, this.kept] = [
      earlierFindings.count,
      [...earlierFindings.found],
      [...earlierFindings.kept],
    ];
  }

  get findings(): Findings {
    return { count: this.count, found: [...this.found], kept: [...this.kept] };
  }

  get isFull(): boolean {
    return (
      this.bytes >= MOST_PER_PART.bytes ||
      this.replaced.length + this.headers.size >= MOST_PER_PART.changes ||
      this.retitledBranches.size >= MOST_PER_PART.branches
    );
  }

  addFinding(finding: Finding): void {
    this.count++;
    if (this.found.length < MOST_LISTED.found) this.found.push(finding);
  }

  addReplacement(replacement: NewReplacement): void {
    this.replaced.push(replacement);
    this.bytes += replacement.body.bytes;
  }

  /** Lists a name only where it first occurs, since every later event of a branch repeats the branch's name. */
  addKept(name: KeptName, value: string): void {
    if (this.kept.length >= MOST_LISTED.kept || this.keptValues.has(value)) return;
    this.keptValues.add(value);
    this.kept.push(name);
  }
}
