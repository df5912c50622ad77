// Loaded into a server with `--import`, this stops its background indexing, to give a baseline for appends.

import { SearchIndex } from '#projections';

SearchIndex.prototype.keepUp = () => Promise.resolve();
