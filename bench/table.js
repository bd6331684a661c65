// A row is `{measure, unit, values, targets}`, with a value for each bridge that was measured. Rows of
// one measure are runs. A target is `{read(values), holds(figure), text(figure)}`.

import { median } from './timing.js';

const COLUMNS = ['Tabmux', 'floor', 'relay', 'devtools'];

const number = (value) =>
  value.toLocaleString(
    'en-US',
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
const peers = ({ relay, devtools }) => [relay, devtools].filter(Number.isFinite);

export const lowestPeer = ['the best peer', (values) => (peers(values).length > 0 ? Math.min(...peers(values)) : NaN)];
export const highestPeer = ['the best peer', (values) => (peers(values).length > 0 ? Math.max(...peers(values)) : NaN)];
export const floor = ['the floor', (values) => values.floor];

const ratio =
  (sign, holds) =>
  (limit, [label, read]) => ({
    read: (values) => values.Tabmux / read(values),
    holds: (times) => holds(times, limit),
    text: (times) => `${times} × ${label} (${sign} ${number(limit)})`,
  });
export const atMostTimes = ratio('≤', (times, limit) => times <= limit);
export const atLeastTimes = ratio('≥', (times, limit) => times >= limit);
export const atMost = (limit) => ({
  read: ({ Tabmux }) => Tabmux,
  holds: (value) => value <= limit,
  text: () => `≤ ${number(limit)}`,
});

function withRange(figures) {
  const [least, most] = [Math.min(...figures), Math.max(...figures)].map(number);
  return least === most ? least : `${number(median(figures))} (${least} to ${most})`;
}

function cell(runs, name) {
  const figures = runs.map(({ values }) => values[name]);
  if (figures.includes(undefined)) return '–';
  if (figures.some((figure) => figure instanceof Error)) return 'fails';
  return name === 'Tabmux' ? withRange(figures) : number(median(figures));
}

/** Runs that disagree give no verdict. */
function verdict(runs, target) {
  const figures = runs.map(({ values }) => target.read(values));
  if (!figures.every(Number.isFinite)) return undefined;
  const met = figures.filter(target.holds).length;
  const word = met === figures.length ? 'met' : met === 0 ? '**missed**' : 'within the noise';
  return `${target.text(withRange(figures))}: ${word}`;
}

/** One table for each set of `columns` that the rows name. */
export function markdown(rows) {
  const sets = new Map(rows.map(({ columns = COLUMNS }) => [columns.join(), columns]));
  const rowsOf = (key) => rows.filter(({ columns = COLUMNS }) => columns.join() === key);
  return [...sets].map(([key, columns]) => table(rowsOf(key), columns)).join('\n\n');
}

function table(rows, columns) {
  const lines = [...new Set(rows.map((row) => row.measure))].map((measure) => {
    const runs = rows.filter((row) => row.measure === measure);
    const { unit, targets = [] } = runs[0];
    const verdicts = targets.map((target) => verdict(runs, target)).filter(Boolean);
    return [unit ? `${measure}, ${unit}` : measure, ...columns.map((name) => cell(runs, name)), verdicts.join('; ')];
  });
  const head = [
    ['Measure', ...columns, 'Target'],
    ['---', ...columns.map(() => '--:'), '---'],
  ];
  return [...head, ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
