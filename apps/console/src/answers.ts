// Type names for parts of the API's responses.

import type { Anabranch, Graph, Session } from '#client';

export type Actor = Graph['nodes'][number]['actor'];
export type GraphBranch = Graph['branches'][number];
export type GraphNode = Graph['nodes'][number];
export type ListedSession = Awaited<ReturnType<Anabranch['sessions']>>['items'][number];
export type ListedEffect = Awaited<ReturnType<Session['effects']>>['items'][number];
export type RestorePlan = Awaited<ReturnType<Session['planRestore']>>;
export type TranscriptPage = Awaited<ReturnType<Session['transcript']>>;
/** One entry of a transcript, in the display shape that the server uses for every message format. */
export type Passage = TranscriptPage['items'][number];
export type Part = Passage['messages'][number]['parts'][number];
