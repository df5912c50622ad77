import { Module } from '@nestjs/common';
import { EventStreams } from './event-streams.js';
import { FollowLogHandler } from './follow.query.js';
import { Followers } from './followers.js';
import { LiveController } from './live.controller.js';

@Module({ controllers: [LiveController], providers: [Followers, FollowLogHandler, EventStreams] })
export class LiveModule {}
