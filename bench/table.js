// A row is `{measure, unit, values, targets}`, with a value for each bridge that was measured.
// A target is a function of the values, and gives `{text, isMet}`.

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
  (limit, [label, read]) =>
  (values) => {
    const times = values.Tabmux / read(values);
    return (
      Number.isFinite(times) && {
        text: `${number(times)} × ${label} (${sign} ${number(limit)})`,
        isMet: holds(times, limit),
      }
    );
  };
export const atMostTimes = ratio('≤', (times, limit) => times <= limit);
export const atLeastTimes = ratio('≥', (times, limit) => times >= limit);
export const atMost =
  (limit) =>
  ({ Tabmux }) =>
    Number.isFinite(Tabmux) && { text: `≤ ${number(limit)}`, isMet: Tabmux <= limit };

function cell(value) {
  if (value === undefined) return '–';
  return value instanceof Error ? 'fails' : number(value);
}

export function markdown(rows) {
  const lines = rows.map(({ measure, unit, values, targets = [] }) => {
    const verdicts = targets.map((target) => target(values)).filter(Boolean);
    const against = verdicts.map(({ text, isMet }) => `${text}: ${isMet ? 'met' : '**missed**'}`).join('; ');
    return [unit ? `${measure}, ${unit}` : measure, ...COLUMNS.map((name) => cell(values[name])), against];
  });
  const head = [
    ['Measure', ...COLUMNS, 'Target'],
    ['---', ...COLUMNS.map(() => '--:'), '---'],
  ];
  return [...head, ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
