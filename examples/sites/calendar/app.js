import { EVENTS } from './events.js';
import { announce, byId, element, registerTools } from './shared/page.js';

const DAY = 86_400_000;
const DATE = { type: 'string', format: 'date', pattern: '^\\d{4}-\\d{2}-\\d{2}$' };
const TIME = { type: 'string', pattern: '^([01]\\d|2[0-3]):[0-5]\\d$' };

const events = [...EVENTS];
const format = (options) => new Intl.DateTimeFormat('en-GB', { ...options, timeZone: 'UTC' });
const isoDate = (time) => new Date(time).toISOString().slice(0, 10);
const hours = (time) => Number(time.slice(0, 2)) + Number(time.slice(3)) / 60;

function parseDate(date) {
  const time = Date.parse(date);
  if (Number.isNaN(time) || isoDate(time) !== date) throw new Error(`${date} is not a date. Write it as YYYY-MM-DD.`);
  return time;
}

function eventCard(event) {
  const card = element(
    'li',
    { className: EVENTS.includes(event) ? '' : 'new' },
    element('strong', {}, event.title),
    element('span', {}, `${event.start}–${event.end}`),
  );
  card.style.setProperty('--start', hours(event.start));
  card.style.setProperty('--end', hours(event.end));
  return card;
}

function dayColumn(time, chosen) {
  const date = isoDate(time);
  return element(
    'section',
    { className: date === chosen ? 'chosen' : '' },
    element('h3', {}, format({ weekday: 'short', day: 'numeric' }).format(time)),
    element('ul', {}, ...events.filter((event) => event.date === date).map(eventCard)),
  );
}

/** Shows the week of `date`, and marks the day `chosen`. */
function showWeek(date, chosen) {
  const time = parseDate(date);
  const monday = time - ((new Date(time).getUTCDay() + 6) % 7) * DAY;
  const days = Array.from({ length: 7 }, (_, index) => monday + index * DAY);
  const shown = events.filter((event) => days.includes(Date.parse(event.date)));
  const week = byId('week');
  week.style.setProperty('--first', Math.floor(Math.min(8, ...shown.map(({ start }) => hours(start)))));
  week.style.setProperty('--last', Math.ceil(Math.max(22, ...shown.map(({ end }) => hours(end)))));
  week.replaceChildren(...days.map((day) => dayColumn(day, chosen)));
  byId('heading').textContent = format({ dateStyle: 'long' }).formatRange(monday, days[6]);
}

function listEvents({ date }) {
  showWeek(date ?? EVENTS[0].date, date);
  const found = events.filter((event) => !date || event.date === date);
  announce(`Events ${date ? `on ${date}` : 'in all'}: ${found.length}`);
  return { events: found.toSorted((a, b) => (a.date + a.start).localeCompare(b.date + b.start)) };
}

function createEvent({ title, date, start, end }) {
  parseDate(date);
  if (end <= start) throw new Error('An event must end after it starts.');
  const event = { id: `e${events.length + 1}`, title, date, start, end };
  events.push(event);
  showWeek(date, date);
  announce(`Added “${title}” on ${date}`);
  return { event };
}

byId('create').addEventListener('submit', (event) => {
  event.preventDefault();
  try {
    createEvent(Object.fromEntries(new FormData(event.target)));
  } catch (error) {
    announce(error.message);
  }
});
showWeek(EVENTS[0].date);

registerTools(
  {
    name: 'list_events',
    description: 'List the events of one day, or all events, in order of time.',
    inputSchema: {
      type: 'object',
      properties: { date: { ...DATE, description: 'A day such as 2030-06-08. Leave it out for all events.' } },
    },
    annotations: { readOnlyHint: true },
    execute: listEvents,
  },
  {
    name: 'create_event',
    description: 'Add an event to the calendar.',
    inputSchema: {
      type: 'object',
      properties: {
        title: { type: 'string', minLength: 1, description: 'What the event is called.' },
        date: { ...DATE, description: 'Its day, such as 2030-06-08.' },
        start: { ...TIME, description: 'When it starts, such as 17:00.' },
        end: { ...TIME, description: 'When it ends, such as 21:00.' },
      },
      required: ['title', 'date', 'start', 'end'],
    },
    execute: createEvent,
  },
);
