import { expect, test } from './fixtures.js';
import { ORDER, registrar } from './pages.js';

let page;
let panel;
const received = () => page.evaluate(() => window.received);

test.beforeEach(async ({ chrome, site, openPanel }) => {
  page = await chrome.open(site.page(registrar, { data: [ORDER] }));
  panel = await openPanel(chrome);
  await panel.pick(ORDER.name);
});

test('takes nested objects, lists, choices and defaults, with errors at the field', async () => {
  await expect(panel.field('quantity')).toHaveValue('2');
  await panel.field('quantity').fill('1.5');
  await panel.button('Run').click();
  await expect(panel.field('size', 'combobox')).toBeFocused();
  await expect(panel.field('size', 'combobox')).toHaveAccessibleDescription(/^Required/);
  await expect(panel.field('quantity')).toHaveAccessibleDescription(/^Must be a whole number/);
  await expect(panel.field('city')).toHaveAttribute('aria-invalid', 'true');

  await panel.field('size', 'combobox').selectOption('large');
  await panel.field('quantity').fill('3');
  await panel.field('gift', 'checkbox').check();
  await panel.field('city').fill('Zürich');
  await panel.field('zip').fill('nope');
  for (const tag of ['a', 'b', 'c']) {
    await panel.button('Add to tags').click();
    await panel.page.keyboard.type(tag);
  }
  await panel.button('Remove tags[1]').click();
  await panel.run();
  await expect(panel.field('zip')).toHaveAccessibleDescription(/does not match/);
  expect(await received()).toBeUndefined();

  await panel.field('zip').fill('');
  await panel.run();
  expect(await received()).toEqual({
    size: 'large',
    quantity: 3,
    gift: true,
    address: { city: 'Zürich' },
    tags: ['a', 'c'],
  });
});

test('switches to JSON and back, and keeps JSON that does not parse', async () => {
  const json = panel.field('Arguments as JSON');
  await panel.field('city').fill('Oslo');
  await panel.button('JSON').click();
  expect(JSON.parse(await json.inputValue())).toEqual({ quantity: 2, gift: false, address: { city: 'Oslo' } });

  await json.fill('{\n"size": ');
  await panel.button('Form').click();
  await expect(json).toHaveAccessibleDescription(/Not valid JSON.*line 2/);
  await expect(json).toHaveValue('{\n"size": ');

  await json.fill('{"size": "small", "address": {"city": "Bergen"}, "note": 1}');
  await panel.button('Form').click();
  await expect(panel.field('city')).toHaveValue('Bergen');
  await expect(panel.details).toContainText('not in the schema: note');
  await panel.button('Remove').click();
  await panel.run();
  expect(await received()).toEqual({ size: 'small', address: { city: 'Bergen' } });
});

test('what was typed stays when tools come, change and go', async () => {
  await panel.field('city').fill('Os');
  await page.evaluate(() => window.add({ name: 'another' }));
  await expect(panel.rows).toHaveCount(2);
  await panel.page.keyboard.type('l');

  const properties = { ...ORDER.inputSchema.properties, coupon: { type: 'string' } };
  await page.evaluate((tool) => window.add(tool), { ...ORDER, inputSchema: { ...ORDER.inputSchema, properties } });
  await expect(panel.field('coupon')).toBeVisible();
  await panel.page.keyboard.type('o');
  await expect(panel.field('city')).toHaveValue('Oslo');

  await page.evaluate((name) => window.remove(name), ORDER.name);
  await expect(panel.button('Run')).toBeDisabled();
  await page.reload();
  await expect(panel.button('Run')).toBeEnabled();
  await expect(panel.field('city')).toHaveValue('Oslo');
});

test('saved inputs outlive the panel, and can be deleted', async () => {
  await panel.field('city').fill('Oslo');
  await panel.button('Save input…').click();
  await panel.page.keyboard.type('Home\n');
  await expect(panel.button('Load Home')).toBeVisible();

  await panel.page.reload();
  await panel.button('Reset the arguments').click();
  await expect(panel.field('city')).toHaveValue('');
  await panel.button('Load Home').click();
  await expect(panel.field('city')).toHaveValue('Oslo');
  await panel.button('Reset the arguments').click();
  await expect(panel.field('city')).toHaveValue('');
  await panel.button('Delete Home').click();
  await expect(panel.button('Load Home')).toBeHidden();
});
