import { INBOX } from './messages.js';
import { announce, byId, element, matches, registerTools } from './shared/page.js';

const day = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });

function messageRow(who, when, { subject, body }) {
  return element(
    'li',
    {},
    element('span', { className: 'avatar', ariaHidden: 'true' }, who[0].toUpperCase()),
    element('p', { className: 'row quiet' }, element('span', {}, who), element('span', {}, when)),
    element('h3', {}, subject),
    element('p', { className: 'quiet' }, body),
  );
}

function search({ query = '' }) {
  const messages = INBOX.filter(({ name, from, subject, body }) => matches(query, name, from, subject, body));
  byId('query').value = query;
  byId('heading').textContent = query ? `Mail matching “${query}”` : 'Inbox';
  byId('inbox').replaceChildren(
    ...messages.map((message) => messageRow(message.name, day.format(new Date(message.date)), message)),
  );
  return { messages };
}

function send({ to, subject, body }) {
  byId('sent').prepend(messageRow(to, 'Just now', { subject, body }));
  announce(`Sent “${subject}” to ${to}`);
  return { sent: { to, subject } };
}

byId('query').addEventListener('input', ({ target }) => search({ query: target.value }));
byId('compose').addEventListener('submit', (event) => {
  event.preventDefault();
  send(Object.fromEntries(new FormData(event.target)));
  event.target.reset();
});
search({});

registerTools(
  {
    name: 'search_inbox',
    description: 'Search the inbox. Gives the sender, date, subject and text of each match, newest first.',
    inputSchema: {
      type: 'object',
      properties: { query: { type: 'string', description: 'Words to look for, such as "hike". Empty for all mail.' } },
      required: ['query'],
    },
    annotations: { readOnlyHint: true, untrustedContentHint: true },
    execute: search,
  },
  {
    name: 'send_email',
    description: 'Send an email. In this demo it only appears under Sent.',
    inputSchema: {
      type: 'object',
      properties: {
        to: { type: 'string', format: 'email', pattern: '^[^@ ]+@[^@ ]+$', description: 'The address to send it to.' },
        subject: { type: 'string', minLength: 1, description: 'The subject line.' },
        body: { type: 'string', description: 'The message, as plain text.' },
      },
      required: ['to', 'subject', 'body'],
    },
    annotations: { consequentialHint: true },
    execute: send,
  },
);
