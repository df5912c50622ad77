export { Catalog, type Deletion, type SessionFilter, type SessionSummary } from './catalog.js';
