// Runs only where the URL ends in `.user.js`. The worker turns the tab into the script's review.
const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
const isScript = document.contentType !== 'text/html' && /==UserScript==/i.test(document.body?.textContent ?? '');

// Going back from the review must not lead straight into it again.
if (isScript && navigation?.type !== 'back_forward') chrome.runtime.connect({ name: 'userscript-link' });

export {};
