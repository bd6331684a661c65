import { EXTENSION_ID } from '../support/paths.js';
import { counter, expect, test } from './support.js';

test('a wrong key is named but not shown, and the message can be tried again with the right one', async ({
  openChat,
}) => {
  const chat = await openChat({ key: 'sk-wrong-key' });
  await chat.send('Hello');
  await chat.ends('rejected the API key (401)');
  await expect(chat.log).toContainText('Incorrect API key provided: [key]');
  await chat.click('scripted');
  await chat.configure();
  chat.model.will({ text: 'Welcome' });
  await chat.click('Try again');
  await chat.ends('Welcome');
});

test('429 is waited out for as long as Retry-After says, unless that is long', async ({ openChat }) => {
  const chat = await openChat();
  const times = [];
  const timed = (reply) => () => (times.push(performance.now()), reply);
  const limited = (wait) => ({ status: 429, headers: { 'retry-after': wait } });
  chat.model.will(
    timed(limited('1')),
    timed({ text: 'Welcome' }),
    limited(new Date(Date.now() + 3_600_000).toUTCString()),
  );
  await chat.send('Hello');
  await chat.ends('Welcome');
  expect(times[1] - times[0]).toBeGreaterThan(950);
  await chat.send('Again');
  await chat.ends(/limiting requests \(429\)\. Try again in 3[56]\d\d s/);
});

test('a cut stream runs none of its calls, and malformed arguments go back to the model', async ({
  site,
  openTools,
  openChat,
}) => {
  const { read } = await openTools(site, counter, 'read');
  const chat = await openChat();
  chat.model.will(
    { text: 'Half of it', calls: [{ name: read }], hold: true },
    { calls: [{ name: read, input: '{"a": ' }] },
    { text: 'Sorry' },
  );
  await chat.send('Read');
  await expect(chat.log).toContainText('Waiting');
  chat.model.cut();
  await chat.ends('broke before the answer was whole');
  await expect(chat.log).toContainText('Half of it');
  await chat.click('Try again');
  await chat.ends('Sorry');
  await expect(chat.log.locator('summary .badge')).toHaveText(['Not run']);
  expect(chat.model.results).toEqual([expect.stringContaining('not a valid JSON object')]);
});

test('a full context leaves out the oldest messages, and says so', async ({ openChat }) => {
  const chat = await openChat({ provider: 'Anthropic' });
  chat.model.will(
    { text: 'One' },
    { status: 400, message: 'prompt is too long: 201000 tokens > 200000 maximum' },
    { text: 'Two' },
  );
  await chat.send('The first message');
  await chat.ends('One');
  await chat.send('The second message');
  await chat.ends('Two');
  await expect(chat.log).toContainText('context is full, so the oldest messages are left out');
  await expect(chat.log).toContainText('The first message');
  expect(JSON.stringify(chat.model.requests[2])).not.toContain('The first message');
});

test('Ollama’s 403 comes with the setting that mends it', async ({ openChat }) => {
  const chat = await openChat({ provider: 'Ollama' });
  chat.model.will({ status: 403 });
  await chat.send('Hello');
  await chat.ends(`OLLAMA_ORIGINS=chrome-extension://${EXTENSION_ID}`);
});

test('a redirect is not followed with the key', async ({ site, openChat }) => {
  let followed = false;
  const location = site.route('/elsewhere', (_, response) => response.end(String((followed = true))));
  const chat = await openChat({ provider: 'Anthropic' });
  chat.model.will({ status: 307, headers: { location } });
  await chat.send('Hello');
  await chat.ends('cannot be reached');
  expect(followed).toBe(false);
});
