import { Controller } from '@nestjs/common';
import { SearchQuery, SessionSearchQuery, type Answer } from '#contract';
import { LIST, READ_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { SearchAll, SearchSession } from './search.queries.js';

@Controller()
export class SearchController extends BusController {
  @Route('GET', 'v1/search', {
    summary: 'Search the messages, summaries and notes of all sessions',
    needs: LIST,
    query: SearchQuery,
    answer: 'SearchPage',
  })
  searchAll(@Input() input: SearchAll['input']): Promise<Answer<'SearchPage'>> {
    return this.queries.execute(new SearchAll(input));
  }

  @Route('GET', `${SESSION}/search`, {
    summary: "Search a session, or a ref's path with all that was compacted or merged",
    needs: READ_BRANCH,
    query: SessionSearchQuery,
    answer: 'SearchPage',
  })
  searchSession(@Input() input: SearchSession['input']): Promise<Answer<'SearchPage'>> {
    return this.queries.execute(new SearchSession(input));
  }
}
