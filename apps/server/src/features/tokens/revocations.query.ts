import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer, PageQuery } from '#contract';
import { pageOf, revisionIn } from '../../platform/http/paging.js';
import { Stores } from '../../platform/storage/stores.js';
import { revocationView } from './revocations.views.js';

export class ListRevocations extends Query<Answer<'RevocationPage'>> {
  constructor(readonly input: { readonly request: PageQuery }) {
    super();
  }
}

@QueryHandler(ListRevocations)
export class ListRevocationsHandler implements IQueryHandler<ListRevocations> {
  constructor(private readonly stores: Stores) {}

  async execute({ input: { request } }: ListRevocations): Promise<Answer<'RevocationPage'>> {
    const from = (revisionIn(request) ?? -1) + 1;
    const found = await this.stores.revocations.list(from, request.limit + 1);
    const { items, next } = pageOf(found, request.limit, ({ revision }) => revision);
    return { items: items.map(({ revocation }) => revocationView(revocation)), next };
  }
}
