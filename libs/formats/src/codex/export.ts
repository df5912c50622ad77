// A path as a rollout that Codex resumes.

import { LogExport, type ExportPlan, type Pieces } from '../core/log-export.js';

export class CodexExport extends LogExport {
  protected async planFromStart(): Promise<ExportPlan> {
    const rest = await this.segmentsOf(this.allLines());
    const unchanged = await this.header(({ type }) => type === 'session_meta');
    return { unchanged, base: undefined, rest };
  }

  protected async *write({ unchanged, rest }: ExportPlan): Pieces {
    yield* this.path.lines(unchanged, false);
    yield* this.linked(rest, (line) => `${line}\n`);
  }
}
