// The demo's scripted messages. Its forks, restore, merge and summary are real.

const user = (content: string): object => ({ role: 'user', content });
const assistant = (content: string): object => ({ role: 'assistant', content });

function shellCall(id: string, command: string, output: string): object[] {
  const call = {
    id,
    type: 'function',
    function: { name: 'bash', arguments: JSON.stringify({ command }) },
  };
  return [
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: id, content: output },
  ];
}

export const STORY = {
  reproduce: [
    user('The checkout test fails about one run in five. Find out why.'),
    ...shellCall(
      'call_1',
      'npm test -- --repeat 20',
      'FAIL checkout: expected stock 4, got 5 (4 of 20 runs)',
    ),
    assistant('Reproduced. Either the test times out, or something races.'),
  ],
  tryTimeout: [
    ...shellCall(
      'call_2',
      'npm test -- --repeat 20 --timeout 30000',
      'FAIL checkout: expected stock 4, got 5 (5 of 20 runs)',
    ),
    assistant('A longer timeout changes nothing, so the test is not just slow.'),
  ],
  tryRace: [
    ...shellCall('call_3', 'grep -n "reserve(" src/checkout.ts', '42:  inventory.reserve(item);'),
    ...shellCall(
      'call_4',
      "sed -i '42s/inventory/await &/' src/checkout.ts && npm test -- --repeat 20",
      'PASS checkout (20 of 20 runs)',
    ),
    assistant('src/checkout.ts:42 did not await reserve(). With the await, 20 of 20 runs pass.'),
  ],
  wrongTurn: [
    user('We ship today. Just skip that test.'),
    assistant('I have marked the checkout test as skipped.'),
  ],
};
