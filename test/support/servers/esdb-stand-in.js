// A stand-in for one EventStoreDB node, in memory, behind the real gRPC interface. It does only what
// Anabranch asks of one. The contract tests keep it in agreement with the real server.

import { createServer } from 'node:http';
import streamsGrpc from '@eventstore/db-client/generated/streams_grpc_pb.js';
import shared from '@eventstore/db-client/generated/shared_pb.js';
import statusPb from '@eventstore/db-client/generated/status_pb.js';
import streamsPb from '@eventstore/db-client/generated/streams_pb.js';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import anyPb from 'google-protobuf/google/protobuf/any_pb.js';

const { BatchAppendResp, ReadResp } = streamsPb;
const MAX_APPEND_BYTES = 1024 * 1024;
const BACKWARDS = 1;
/** Positions are byte offsets in the real log, so they are not dense here either. */
const POSITION_STEP = 100;

const all = [];
const streams = new Map();
const subscribers = new Set();

const nameIn = (message) =>
  Buffer.from(message.getStreamIdentifier().getStreamName_asU8()).toString();
const identifier = (name) => new shared.StreamIdentifier().setStreamName(Buffer.from(name));

function record(stream, revision, proposed) {
  const position = String(all.length * POSITION_STEP);
  const event = new ReadResp.ReadEvent.RecordedEvent()
    .setId(proposed.getId())
    .setStreamIdentifier(identifier(stream))
    .setStreamRevision(String(revision))
    .setCommitPosition(position)
    .setPreparePosition(position)
    .setData(proposed.getData_asU8());
  proposed.getMetadataMap().forEach((value, name) => event.getMetadataMap().set(name, value));
  const response = new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event));
  return { stream, id: proposed.getId().toString(), data: proposed.getData_asU8(), response };
}

function write(options, proposals) {
  const name = nameIn(options);
  const events = streams.get(name) ?? [];
  const next = options.hasNoStream() ? 0 : Number(options.getStreamPosition()) + 1;
  if (next !== events.length) {
    return proposals.every((proposed, at) => events[next + at]?.id === proposed.getId().toString());
  }
  streams.set(name, events);
  for (const proposed of proposals) {
    const event = record(name, events.length, proposed);
    events.push(event);
    all.push(event);
    for (const subscriber of subscribers) subscriber(event);
  }
  return true;
}

function refusal(name, details) {
  const packed = new anyPb.Any();
  packed.pack(details.serializeBinary(), `event_store.client.${name}`);
  return new statusPb.Status().setDetails(packed);
}

function answerTo(request) {
  const [options, proposals] = [request.getOptions(), request.getProposedMessagesList()];
  const sizeOf = (event) =>
    event.getData_asU8().length + 2 * event.getMetadataMap().get('type').length;
  const response = new BatchAppendResp().setCorrelationId(request.getCorrelationId());
  if (proposals.reduce((sum, event) => sum + sizeOf(event), 0) > MAX_APPEND_BYTES) {
    return response.setError(
      refusal('MaximumAppendSizeExceeded', new shared.MaximumAppendSizeExceeded()),
    );
  }
  return write(options, proposals)
    ? response.setSuccess(new BatchAppendResp.Success())
    : response.setError(refusal('WrongExpectedVersion', new shared.WrongExpectedVersion()));
}

function batchAppend(call) {
  call.on('data', (request) => call.write(answerTo(request))).on('end', () => call.end());
}

function truncatedBefore(name) {
  const metadata = streams.get(`$$${name}`)?.at(-1).data;
  return (metadata && JSON.parse(Buffer.from(metadata)).$tb) ?? 0;
}

function readStream(options, count, backwards) {
  const name = nameIn(options);
  const events = streams.get(name);
  if (!events) {
    const notFound = new ReadResp.StreamNotFound().setStreamIdentifier(identifier(name));
    return [{ response: new ReadResp().setStreamNotFound(notFound) }];
  }
  if (backwards) return events.slice(-count).reverse();
  const from = Math.max(truncatedBefore(name), Number(options.getRevision()));
  return events.slice(from, from + count);
}

/** Reads `$all`, which still has truncated events, as on a real server before a scavenge. */
function readAll(options, count, backwards) {
  if (backwards) return all.slice(-count).reverse();
  const from = Math.ceil(Number(options.getPosition().getCommitPosition()) / POSITION_STEP);
  const found = [];
  for (let at = from; at < all.length && found.length < count; at++)
    if (all[at].response) found.push(all[at]);
  return found;
}

/** Removes truncated events, but never a stream's last. With `every` above 1, it leaves some, like a scavenge that is under way. */
function scavenge(every) {
  for (const [name, events] of streams) {
    const truncated = events.slice(0, Math.min(truncatedBefore(name), events.length - 1));
    for (const event of truncated.filter((_, at) => at % every === 0))
      Object.assign(event, { id: undefined, data: Buffer.alloc(0), response: undefined });
  }
}

/** Serves the tests' own requests, which are no part of EventStoreDB's interface. */
function control(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  if (pathname === '/scavenge') scavenge(Number(searchParams.get('every')));
  else for (const { data } of all) response.write(data);
  response.end();
}

function subscribe(call, [prefix]) {
  const subscriber = ({ stream, response }) => stream.startsWith(prefix) && call.write(response);
  subscribers.add(subscriber);
  call.on('cancelled', () => subscribers.delete(subscriber));
  call.write(new ReadResp().setConfirmation(new ReadResp.SubscriptionConfirmation()));
}

function read(call) {
  const options = call.request.getOptions();
  if (options.hasSubscription()) {
    return subscribe(call, options.getFilter().getStreamIdentifier().getPrefixList());
  }
  const how = [Number(options.getCount()), options.getReadDirection() === BACKWARDS];
  const events = options.hasAll()
    ? readAll(options.getAll(), ...how)
    : readStream(options.getStream(), ...how);
  for (const { response } of events) call.write(response);
  call.end();
}

const server = new Server();
server.addService(streamsGrpc.StreamsService, { batchAppend, read });
server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  const controls = createServer(control).listen(0, '127.0.0.1', () => {
    console.log(`http://127.0.0.1:${controls.address().port} esdb://127.0.0.1:${port}?tls=false`);
  });
});
