import load, { start } from '#wasm/sidebar';

void load({ module_or_path: chrome.runtime.getURL('sidebar.wasm') }).then(start);
