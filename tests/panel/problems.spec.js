import { expect, test } from './fixtures.js';
import { troubled } from './pages.js';

test('shows what tabmux lint prints, each with its fix, for as long as the page is open', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  const panel = await openPanel(chrome, 'problems');
  await expect(panel.view).toContainText('No problems');
  const page = await chrome.open(site.page(troubled));
  await agent.run(site, 'lie');
  await panel.page.bringToFront();

  const problems = panel.view.locator('.problem');
  await expect(problems).toHaveText([
    /^errorunrunnable.*Fix: ./,
    /^errorbroken.*Fix: ./,
    /^warninglie.*outputSchema.*Fix: ./,
    /^warningvague.*Fix: ./,
  ]);
  await expect(panel.link('Problems')).toHaveText('Problems4');
  const { stdout } = await chrome.home.cli('lint', site.origin);
  for (const code of await problems.locator('.code').allTextContents()) expect(stdout).toContain(code);

  await panel.search('vague');
  await expect(problems).toHaveCount(1);
  await problems.getByRole('link').click();
  await expect(panel.details.getByRole('heading').first()).toHaveText('vague');
  await page.close();
  await expect(panel.link('Problems')).toHaveText('Problems');
});
