import { Module } from '@nestjs/common';
import { BackgroundIndexer } from './background-indexer.js';
import { SearchController } from './search.controller.js';
import { SearchAllHandler, SearchSessionHandler } from './search.queries.js';

@Module({
  controllers: [SearchController],
  providers: [SearchAllHandler, SearchSessionHandler, BackgroundIndexer],
})
export class SearchModule {}
