// Draws the time of an append against the length of the conversation, as SVG. Both axes are logarithmic.

import { figure } from './measuring.js';

const PLOT = { left: 70, right: 500, top: 50, bottom: 300 };
const TICKS_MS = [0.1, 1, 10, 100, 1000];
const COLOURS = ['#0b6e4f', '#b45309', '#6b7280'];

const scale = (values, from, to) => (value) =>
  Math.round(
    from + ((to - from) * Math.log(value / values[0])) / Math.log(values.at(-1) / values[0]),
  );

const label = (x, y, anchor, text, colour = '#1f2937') =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${colour}">${text}</text>`;

export function chartOf(sizes, lines) {
  const { left, right, top, bottom } = PLOT;
  const [x, y] = [scale(sizes, left, right), scale(TICKS_MS, bottom, top)];
  const title = 'Milliseconds to append one message';
  const grid = TICKS_MS.flatMap((ms) => [
    `<path d="M${left} ${y(ms)}H${right}" stroke="#e5e7eb"/>`,
    label(left - 12, y(ms) + 5, 'end', figure(ms)),
  ]);
  const drawn = lines.flatMap(({ name, values }, line) => {
    const [colour, last] = [COLOURS[line], values.at(-1)];
    const points = values.map((ms, at) => [x(sizes[at]), y(ms)]);
    return [
      `<polyline points="${points.join(' ')}" fill="none" stroke="${colour}" stroke-width="2.5"/>`,
      ...points.map(([cx, cy]) => `<circle cx="${cx}" cy="${cy}" r="4" fill="${colour}"/>`),
      label(right + 12, y(last) + 5, 'start', `${name}: ${figure(last)}`, colour),
    ];
  });
  return [
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 360" width="700" font-family="sans-serif" font-size="14">',
    `<title>${title}</title>`,
    '<rect width="700" height="360" fill="#fff"/>',
    label(left, 28, 'start', title),
    ...grid,
    ...sizes.map((size) => label(x(size), bottom + 22, 'middle', figure(size))),
    label((left + right) / 2, bottom + 46, 'middle', 'Messages in the conversation'),
    ...drawn,
    '</svg>\n',
  ].join('\n');
}
