import { assistant, turns, user } from './messages.js';

/** Fills a session with nearly every kind of event, by several actors. Each text contains `word`. */
export async function fillWithEverything(session, word) {
  const [lead, scout] = [session.as('lead'), session.as('scout')];
  await lead.call('PUT', '', { title: word, labels: { [word]: word } });
  await lead.call('PUT', 'state', { state: { system: word, grants: [word] } });
  await lead.keyed(word).append([user(`${word}?`), ...turns(3, { from: 2, tokens: 200 })], {
    meta: [{ id: word }, null, null, null],
  });
  await lead.post(`checkpoints/${word}-mark`, { notes: { task: word } });
  await scout.post('branches', { name: word, title: word });
  await scout.append([user(`${word} `.repeat(200_000)), assistant(`It is ${word}.`)], {
    branch: word,
  });
  await lead.merge([word], { instructions: word });
  await lead.compact({ summary: `So far, ${word}.`, keepTokens: 50 });
  const id = await scout.queue({ kind: word, payload: word, needsApproval: true });
  await lead.post(`effects/${id}/approve`, { reason: word });
  await scout.post(`effects/${id}/claim`, { leaseSeconds: 3600 });
  await scout.post(`effects/${id}/complete`, { result: word });
  await scout.restore(`${word}-mark`, { branch: word });
  await lead.close();
}
