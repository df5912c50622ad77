// Appends through the server's BatchAppend call, which costs half as much as one call for each append. The driver's own
// batching is not used. It has no timeout, and it keeps the appends of all clients in a process in one map, so one
// client's error fails them all, and a late answer then crashes the process.

import { randomUUID } from 'node:crypto';
import shared from '@eventstore/db-client/generated/shared_pb.js';
import type { StreamsClient } from '@eventstore/db-client/generated/streams_grpc_pb.js';
import messages, {
  type BatchAppendReq,
  type BatchAppendResp,
} from '@eventstore/db-client/generated/streams_pb.js';
import { convertToCommandError, parseUUID } from '@eventstore/db-client/dist/utils/index.js';
import { unpackToCommandError } from '@eventstore/db-client/dist/streams/appendToStream/unpackError.js';
import { WrongExpectedVersionError } from '@eventstore/db-client';
import { NO_STREAM, type AppendResult } from '../event-log.js';
import { timedOut } from './failures.js';
import type { NewEvent } from './records.js';

type AppendCall = ReturnType<StreamsClient['batchAppend']>;

interface Pending {
  readonly resolve: (result: AppendResult) => void;
  readonly reject: (error: unknown) => void;
}

const uuid = (text: string): shared.UUID => new shared.UUID().setString(text);

/** Builds a BatchAppend request. It has no deadline, because the server would compare one with its own clock. */
function requestOf(
  id: string,
  stream: string,
  expected: number,
  events: readonly NewEvent[],
): BatchAppendReq {
  const { Options, ProposedMessage } = messages.BatchAppendReq;
  const options = new Options().setStreamIdentifier(
    new shared.StreamIdentifier().setStreamName(Buffer.from(stream)),
  );
  if (expected === NO_STREAM) options.setNoStream(new shared.Empty());
  else options.setStreamPosition(String(expected));

  const proposed = events.map((event) => {
    const message = new ProposedMessage().setId(uuid(event.id)).setData(event.data);
    message.getMetadataMap().set('type', event.type).set('content-type', event.contentType);
    return message;
  });
  return new messages.BatchAppendReq()
    .setCorrelationId(uuid(id))
    .setOptions(options)
    .setProposedMessagesList(proposed)
    .setIsFinal(true);
}

/** The appends in flight on one BatchAppend call. If the call breaks, they all fail. */
export class Appends {
  isBroken = false;
  private readonly pending = new Map<string, Pending>();
  private closing = false;

  constructor(
    private readonly call: AppendCall,
    private readonly timeoutMs: number,
  ) {
    call
      .on('data', (response: BatchAppendResp) => this.answer(response))
      .on('error', (error) => this.fail(convertToCommandError(error)))
      .on('end', () => this.fail(new Error('it ended the call')));
  }

  async append(
    stream: string,
    expected: number,
    events: readonly NewEvent[],
  ): Promise<AppendResult> {
    const id = randomUUID();
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        this.pending.set(id, { resolve, reject });
        timer = setTimeout(() => reject(timedOut(this.timeoutMs)), this.timeoutMs);
        this.call.write(requestOf(id, stream, expected, events));
      });
    } finally {
      clearTimeout(timer);
      this.pending.delete(id);
      if (this.closing) this.close();
    }
  }

  /** Cancels the call as soon as the appends in flight have ended. */
  close(): void {
    this.closing = true;
    if (this.pending.size === 0) this.call.cancel();
  }

  private answer(response: BatchAppendResp): void {
    const pending = this.pending.get(parseUUID(response.getCorrelationId()) ?? '');
    if (response.hasSuccess()) {
      pending?.resolve('appended');
      return;
    }
    const status = response.getError();
    const error = status?.hasDetails()
      ? unpackToCommandError(status, '')
      : new Error(status?.getMessage());
    if (error instanceof WrongExpectedVersionError) pending?.resolve('conflict');
    else pending?.reject(error);
  }

  private fail(error: unknown): void {
    this.isBroken = true;
    for (const { reject } of this.pending.values()) reject(error);
  }
}
