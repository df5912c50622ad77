// A baseline for the cost of a durable append over HTTP: Node's own server, and one synced row of SQLite.

import { createServer } from 'node:http';
import { join } from 'node:path';
import { Database } from '#sqlite';

const [port, folder] = process.argv.slice(2);
const database = await Database.open(join(folder, 'bare.db'), { synchronous: 'FULL' });
database.exec('CREATE TABLE bodies (body BLOB)');

// Keep idle connections open. LangGraph blocks the caller for seconds, so it would not notice a closed one.
createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const parts = [];
  request.on('data', (part) => parts.push(part));
  request.on('end', () => {
    if (parts.length > 0) database.sql('INSERT INTO bodies VALUES (?)').run(Buffer.concat(parts));
    response.end('{}');
  });
}).listen(Number(port), '127.0.0.1');
